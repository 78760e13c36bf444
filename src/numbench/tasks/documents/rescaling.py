"""Say millions for thousands throughout a document, or the reverse. No digit changes."""

import re
from dataclasses import replace

from numbench.tasks.documents.document import Document
from numbench.tasks.documents.questions import Question
from numbench.text.expected import read_scale, scales_named_in
from numbench.text.quantities import CURRENCY

_WORDS = ("thousand", "million", "billion", "trillion")
_LETTERS = ("k", "m", "bn", "tn")
_RANKS = {name: rank for names in (_WORDS, _LETTERS) for rank, name in enumerate(names)}
_RANKS |= {"000": 0, "mm": 1, "mn": 1, "b": 2}
_SCALE = re.compile(
    rf"""(?ix) (?P<word>{"|".join(_WORDS)})
       | (?P<before> {CURRENCY} [ ]? (?:\d[\d,.]*[ ]?)? | \d ) (?P<letters>k|m[mn]?|bn?|tn) \b
       | (?P<lead> {CURRENCY} [ ]? | \( | \bin[ ] ) ['’]? (?P<zeros>000) (?:['’]?s)? \b"""
)


def rescaled(question: Question) -> Question | None:
    """Return the question on a document in the other scale, or None if that cannot be made.

    The document must name the answer's scale and no other. Amounts in its prose move with it, so
    that `$9.2 million` beside a table in thousands becomes `$9.2 billion`.
    """
    document, scale = question.document, question.scale
    if scale not in _WORDS[:2] or not question.answer or _SCALE.search(question.text):
        return None
    if scales_named_in(document.text) != (read_scale(scale),) or not question.is_plain():
        return None
    step = 1 if scale == "thousand" else -1
    ranks = [_rank(match) + step for match in _SCALE.finditer(document.text)]
    if not all(0 <= rank < len(_WORDS) for rank in ranks):
        return None

    def moved(text: str) -> str:
        return _SCALE.sub(lambda match: _named(match, _rank(match) + step), text)

    rows = tuple(tuple(map(moved, row)) for row in document.rows)
    new, scale = (
        Document(tuple(map(moved, document.paragraphs)), rows),
        _WORDS[_RANKS[scale] + step],
    )
    is_named = scales_named_in(new.text) == (read_scale(scale),)
    return replace(question, document=new, scale=scale) if is_named else None


def _rank(match: re.Match[str]) -> int:
    return _RANKS[(match["word"] or match["letters"] or match["zeros"]).lower()]


def _named(match: re.Match[str], rank: int) -> str:
    """Name another scale in the manner of the one that was found."""
    if match["zeros"]:
        lead = match["lead"]
        return f"{lead}{'' if lead[-1] in '( ' else ' '}{_WORDS[rank]}s"
    old = match["word"] or match["letters"]
    new = _WORDS[rank] if match["word"] else _LETTERS[rank]
    cased = new.upper() if old.isupper() else new.capitalize() if old.istitle() else new
    return (match["before"] or "") + cased
