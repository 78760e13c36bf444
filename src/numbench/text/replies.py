"""The number in a model's reply: `42.`, `**42**`, `\\boxed{42}`, `It is forty-two`."""

import math
import re
from typing import Any

from numbench.text.number_words import find_number_words
from numbench.text.written import parse_number

_THINKING = re.compile(
    r"\A.*</(?:think|thinking|thought)>|<(?:think|thinking|thought)>.*\Z", re.DOTALL | re.IGNORECASE
)
# The ways of marking an answer, the surest first.
_MARKS = [
    re.compile(r"\\boxed\{((?:[^{}]|\{[^{}]{0,50}\}){1,100})\}"),
    re.compile(r"(?i)<answer>([^<]{1,100})</answer>"),
    re.compile(
        r"(?im)(?:\banswer\**(?: is\b:?|:)|^####)\s*"
        r"(.{1,100}?)(?:[.,;] | \(| because| since|$)"
    ),
    re.compile(r"\*\*([^*\n]{1,100})\*\*"),
]
_LATEX = re.compile(r"\\[,!]|\\(?=[$%])|\{(?=,\})|(?<=\{,)\}")
_DIGITS = re.compile(
    r"""(?P<number> (?:(?<![\w)])[-−][$€£]?)? (?<![^\W\d_]) (?<![0-9]) (?:(?<![\w.])\.)?
                    [0-9]+ (?:[.,'’][0-9]+ | [ \u00a0\u202f][0-9]{3}(?![0-9]))*
                    (?:[eE][+-]?[0-9]+)? )
        (?P<scale> [ ]?(?:[kKMB]|bn|(?i:hundred|thousand|[mb]illion|trillion))\b )?""",
    re.VERBOSE,
)
_NEGATIVE = re.compile(r"(?i)\b(minus|negative) \Z")


def read_answer(cell: Any, decimal: str = "point") -> float:
    """A reply's marked number, or else its only one. With none or several, it is NaN."""
    value = parse_number(cell, decimal)
    if isinstance(cell, list) and len(cell) == 1:
        return read_answer(cell[0], decimal)
    if not math.isnan(value) or not isinstance(cell, str):
        return value
    reply = without_thinking(cell)
    marked = marked_answer(reply, decimal)
    return _only(_numbers(reply, decimal)) if math.isnan(marked) else marked


def without_thinking(reply: str) -> str:
    return _THINKING.sub("", reply).strip()


def marked_answer(reply: str, decimal: str = "point") -> float:
    """The one number that a reply marks as its answer, or NaN."""
    for mark in _MARKS:
        if values := [x for piece in mark.findall(reply) for x in _numbers(piece, decimal)]:
            return _only(values)
    return math.nan


def spelled_numbers(text: str) -> list[float]:
    """The numbers in words, without the pronoun of `one of them` and `no one`."""
    values = []
    for number in find_number_words(text):
        before, after = text[max(number.start - 12, 0) : number.start], text[number.end :][:12]
        is_pronoun = number.text.lower() == "one" and (
            re.match(r"(?i) (of|can|could|might|may|would|must)\b", after)
            or re.search(r"(?i)\b(which|no|this|that|any|the|\w+est|right|correct) \Z", before)
        )
        if not is_pronoun:
            values.append(-number.value if _NEGATIVE.search(before) else number.value)
    return values


def _numbers(text: str, decimal: str) -> list[float]:
    """Every number of a text. `1.5 million` is NaN: the hidden numeral may be either reading."""
    text = _LATEX.sub("", text)
    values = []
    for match in _DIGITS.finditer(text):
        value = math.nan if match["scale"] else parse_number(match["number"], decimal)
        before = text[max(match.start() - 12, 0) : match.start()]
        values.append(-value if _NEGATIVE.search(before) else value)
    return values + spelled_numbers(text)


def _only(values: list[float]) -> float:
    return values[0] if len(set(values)) == 1 else math.nan
