"""Read the replies that put given numbers in order: the larger of two, and a sorted list."""

import re
from collections.abc import Iterator
from fractions import Fraction

from numbench.text.asked import Asked
from numbench.text.quantities import Quantity
from numbench.text.statements import SENTENCE_END

_MORE = r"(?:larger|largest|greater|greatest|bigger|biggest|higher|highest|more|max(?:imum)?)"
_LESS = r"(?:smaller|smallest|less|lesser|least|lower|lowest|min(?:imum)?)"
_SIZE = rf"(?:(?P<more>{_MORE})|{_LESS})\b"
# `9.9 is the larger`, and `The larger of the two is 9.9`.
_SIZE_AFTER = re.compile(
    r"(?i)[ $)]*(?:(?:is|(?P<isnt>isn['’]t|is not)) (?:(?:the|a|much|slightly|indeed|\w+ly) ){0,2}"
    rf"{_SIZE}|(?P<sign>[<>]))"
)
_SIZE_BEFORE = re.compile(rf"(?i).*\b{_SIZE}.*(?:\b(?:is|be)|[:=])[ :$]*(?:the |number )*\Z")
_OR = re.compile(r"(?i)\W*(?:or|and|vs)\b\W*")
_LIST_JOINT = re.compile(r"(?i)(?:[\s,;<≤$*•\"'()-]|\b(?:and|or|then|vs)\b\.?){0,20}")
_NEAR = 300


def said_larger(text: str, asked: Asked) -> Quantity | None:
    """Of the question's two numbers, the one that a text last calls the larger, if it does so."""
    sentences = SENTENCE_END.split(text.replace("*", ""))
    said = [number for sentence in sentences for number in _called_larger(sentence, asked)]
    return said[-1] if said else None


def listed(text: str, asked: Asked) -> list[Quantity]:
    """The last of the longest runs of numbers that have only commas and such between them."""
    runs: list[list[Quantity]] = []
    read_to = 0
    for number in asked.quantities_in(text):
        if not runs or not _LIST_JOINT.fullmatch(text, read_to, number.start):
            runs.append([])
        parts = asked.quantities_in(re.sub("[, ]", "; ", text[number.start : number.end]))
        # `100,200` is two numbers if the question has both.
        is_several = number.value not in asked.given and asked.given >= {x.value for x in parts}
        runs[-1] += parts if is_several else [number]
        read_to = number.end
    longest = max(reversed(runs), key=len, default=[])
    return [] if any(number.role == "expression" for number in longest) else longest


def _called_larger(sentence: str, asked: Asked) -> Iterator[Quantity]:
    numbers = [x for x in asked.quantities_in(sentence) if x.value in asked.given]
    for at, number in enumerate(numbers):
        follows_or = at > 0 and _OR.fullmatch(sentence, numbers[at - 1].end, number.start)
        precedes_or = at + 1 < len(numbers) and _OR.fullmatch(
            sentence, number.end, numbers[at + 1].start
        )
        if follows_or or precedes_or:  # As in `whether 3 or 4 is larger`.
            continue
        if size := _SIZE_AFTER.match(sentence, number.end):
            is_larger = bool(size["more"] or size["sign"] == ">") != bool(size["isnt"])
        elif size := _SIZE_BEFORE.match(sentence, max(number.start - _NEAR, 0), number.start):
            is_larger = bool(size["more"])
        else:
            continue
        others: set[Fraction] = asked.given - {number.value}
        if is_larger:
            yield number
        elif len(others) == 1:
            yield number._replace(number=others.pop(), scale=1)
