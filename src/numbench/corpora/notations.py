"""Detect the number notation of a user's texts, and convert their rows to the papers' grammar."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from numbench.corpora.rows import Dropped, Row
from numbench.io.errors import UserError, say
from numbench.text.notation import PLAIN, Notation, rewrite_plainly, to_plain
from numbench.text.rewrite import map_span

_SET_LOCALE = "--locale (`locale` in params.yaml)"
# Evidence of a notation. Each match is an entire number: no part of a list, a date or `[4,5]`.
_SIGNS = re.compile(
    r"""(?=[\d\#]) (?: (?<!&) (?P<bare_entity> \#[0-9]{2,4}; ) (?=\w)
    | (?<![\w.,\[(])
      (?: (?P<both_marks> [1-9]\d{0,2} (?:\.\d{3})+ ,\d+ )                   # 1.234,5
        | (?P<spaced_comma> [1-9]\d{0,2} (?:[ ]\d{3})+ ,\d\d? )              # 1 234,5
        | (?P<point> \d+ \.(?:\d\d?|\d{4,}) | 0\.\d+                         # 2.5
                   | [1-9]\d{0,2} (?:,\d\d)* (?:,\d{3})+ (?:\.\d+)? )        # 1,234
        | (?P<comma> \d+,\d\d? | 0,\d+ | [1-9]\d{0,2} (?:\.\d{3}){2} )       # 2,5
        | (?P<spaced> [1-9]\d{0,2} (?:[ ]\d{3})* [ ]000 )                    # 10 000
        | (?P<apostrophes> [1-9]\d{0,2} (?:['’]\d{3})+ (?:\.\d+)? )          # 1'000
      ) (?![\d\])]|[.,]\d) )""",
    re.VERBOSE,
)
_FEW = 2  # Up to this many numbers such as 2,5 may just be lists.
_PLAINLY_MORE = 4


def find_notation(texts: Iterable[str], name: str, locale: str | None = None) -> Notation:
    """Return the notation of `locale`, or else infer it from the texts. Refuse a mixture."""
    try:
        named = None if locale is None else Notation.of_locale(locale)
    except ValueError as error:
        raise UserError(f"{name}: {_SET_LOCALE}: {error}.") from None
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for text in texts:
        for sign in _SIGNS.finditer(text):
            counts[str(sign.lastgroup)] += 1
            examples.setdefault(str(sign.lastgroup), sign[0])
    notation = named or _infer_notation(name, counts, examples)
    return replace(notation, bare_entities=bool(counts["bare_entity"]))


def _infer_notation(name: str, counts: Counter[str], examples: dict[str, str]) -> Notation:
    kinds = [kind for kind in ("both_marks", "spaced_comma", "comma") if counts[kind]]
    commas, points = sum(counts[kind] for kind in kinds), counts["point"]
    spaced = counts["spaced"] + counts["spaced_comma"]
    if (commas > _FEW or counts["both_marks"]) and commas >= _PLAINLY_MORE * points:
        say(
            f"{name} is read with decimal commas, since it has numbers such as "
            f"{examples[kinds[0]]!r}. If that is wrong, set {_SET_LOCALE}."
        )
        return Notation(",", (" ", ".") if spaced > counts["both_marks"] else (".",))
    if commas > _FEW and 2 * commas >= points:
        raise UserError(
            f"{name} has {commas:,} numbers such as {examples[kinds[0]]!r} and {points:,} such as "
            f"{examples['point']!r}, so its decimal mark is unclear. Set {_SET_LOCALE}: de for a "
            "decimal comma, or en for a point."
        )
    # A space or an apostrophe separates thousands only if the file often uses it in that way.
    typed = {"spaced": (" ",), "apostrophes": ("'", "’")}
    usual = [kind for kind in typed if counts[kind] > max(_FEW, points / _PLAINLY_MORE)]
    for kind in usual:
        say(
            f"{name}: {examples[kind]!r} and its like are each read as one number. If that is "
            f"wrong, set {_SET_LOCALE}."
        )
    return Notation(".", (*PLAIN.groups, *(mark for kind in usual for mark in typed[kind])))


def texts_of(rows: Iterable[Row | Dropped]) -> Iterator[str]:
    """Yield the text of each row that was not dropped."""
    return (row.text for row in rows if isinstance(row, Row))


def plain_rows(
    rows: Iterable[Row | Dropped], notation: Notation, keep_entities: bool
) -> Iterator[Row | Dropped]:
    """Yield the rows with their numbers in the papers' grammar, in questions and answers too."""

    def plain(text: str) -> str:
        return to_plain(text, notation, keep_entities)

    for row in rows:
        if isinstance(row, Dropped):
            yield row._replace(passage=plain(row.passage))
            continue
        new = row._replace(text=plain(row.text))
        if row.question is not None and row.answers is not None:
            answers = [list(map(plain, spans)) for spans in row.answers]
            start = row.answer_start
            if start is not None and new.text != row.text:
                moved = rewrite_plainly(row.text, notation, keep_entities)
                span = start, start + len(row.answers[0][0])
                start, end = map_span(span, moved.old, moved.new)
                answers[0][0] = new.text[start:end]
            new = new._replace(question=plain(row.question), answers=answers, answer_start=start)
        yield new
