"""Numbers as people write them in accounts: `1.5 million`, `$1,250.50`, `1/2`, `20%`, `(42)`."""

import math
import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple

from numbench.text.exact import find_exact
from numbench.text.mentions import in_plain_writing
from numbench.text.written import parse_number

_CURRENCY = r"(?:US|[AC])?[$€£¥₹]|USD|EUR|GBP"
_IN_BRACKETS = re.compile(
    rf"""(?<![-+/×÷^\w)]) (?<![-+*/×÷][ ]) (?<![0-9)]\*) (?:(?:{_CURRENCY})[ ]?)?
         \( [ ]? (?:(?:{_CURRENCY})[ ]?)?
            (?P<number> [0-9.][0-9.,]{{0,40}} (?:[ ]?(?:%|[kKMB]|bn|thousand|[mb]illion))? ) [ ]?
         \) (?![ ]?[-+/×÷^=(]|[ ]?\*[ ]?[(0-9])""",
    re.VERBOSE,
)
_SIGN_AND_CURRENCY = re.compile(rf"(?<![\w)])[-−–] ?(?:{_CURRENCY}) ?(?=[0-9])")
_CURRENCY_CODE = re.compile(r"\b(USD|EUR|GBP)(?=[0-9])")
_SHORT_SCALE = re.compile(rf"((?:{_CURRENCY}) ?-?[0-9][0-9.,]{{0,40}}) ?(m|mn|mm|b)\b")
_SCALE_OF = {"m": "million", "mn": "million", "mm": "million", "b": "billion"}
_PERCENT = re.compile(r"(?i) ?(?:%|per ?cent\b)")
_BEFORE = re.compile(
    rf"(?i)[\s'\"~≈+]*(?:(?:about|approx\w*\.?|around) )?(?:{_CURRENCY}|[A-Z]{{3}} )?\s*"
)
_AFTER = re.compile(r"[^\w\n]{0,3}(?:[^\W\d]+[^\w\n]{0,3}){0,3}")  # A unit.
_WORKED = re.compile(r"(?s).*\n#### *(.+)")  # As in GSM8K.
_VULGAR = re.compile(" ?([¼-¾⅐-⅞])")
_MARKED = re.compile(r"[0-9][0-9.,]{0,40}[0-9]")
_LONGEST = 200  # Characters of a cell that is one number.


class Quantity(NamedTuple):
    """A number, and whether a percent sign follows it. That of `20%` is 20."""

    number: Fraction
    is_percent: bool = False

    @property
    def value(self) -> Fraction:
        return self.number / 100 if self.is_percent else self.number


def read_quantity(cell: str, decimal: str = "point") -> Quantity | None:
    """Read a cell that holds one number and at most its unit, or a working that ends in one."""
    cell = _WORKED.sub(r"\1", cell.strip()) if "\n####" in cell else cell.strip()
    if len(cell) > _LONGEST:
        return None
    text = in_plain_writing(as_plain_numbers(cell, decimal))
    if len(numbers := find_exact(text)) != 1:
        return None
    ((value, _, start, end),) = numbers
    is_alone = _BEFORE.fullmatch(text, 0, start) and _AFTER.fullmatch(text, end)
    if not (is_alone and isinstance(value, Fraction)):
        return None
    return Quantity(value, bool(_PERCENT.match(text, end)))


def as_plain_numbers(text: str, decimal: str = "point") -> str:
    """Write an accountant's `(42)` as `-42`, `$2m` as `$2 million`, and decimal commas as points.

    Brackets stay round a number that the text also has outside them, or that begins an item.
    """
    text = _VULGAR.sub(lambda x: f" {unicodedata.normalize('NFKC', x[1])}", text)
    if decimal == "comma":
        text = _MARKED.sub(_with_point, text)
    text = _SHORT_SCALE.sub(lambda x: f"{x[1]} {_SCALE_OF[x[2]]}", _CURRENCY_CODE.sub(r"\1 ", text))
    outside = {number.value for number in find_exact(_IN_BRACKETS.sub(" ", text))}

    def negative(match: re.Match[str]) -> str:
        is_repeated = any(number.value in outside for number in find_exact(match["number"]))
        opens_line = text[max(match.start() - 1, 0) : match.start()] in ("", "\n")
        is_item = opens_line and re.fullmatch(r"\([1-9]\)", match[0]) and outside
        return match[0] if is_repeated or is_item else f"-{match['number']}"

    return _SIGN_AND_CURRENCY.sub("-", _IN_BRACKETS.sub(negative, text))


def is_percentage(value: Fraction, text: str) -> bool:
    """Whether a percent sign follows the last place where a text has this value."""
    text = in_plain_writing(text)
    ends = [number.end for number in find_exact(text) if number.value == value]
    return bool(ends and _PERCENT.match(text, ends[-1]))


def _with_point(match: re.Match[str]) -> str:
    if math.isnan(parse_number(match[0], "comma")):
        return match[0]
    return match[0].replace(".", "").replace(",", ".")
