"""The grammar of a numeral."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

MASK = "[MASK]"  # How users see and write a masked numeral, whatever the encoder.
NUMERAL = re.compile(
    r"""
    (?: [0-9]{1,3} (?:,[0-9]{3})+ (?![0-9]) | [0-9]+ ) (?:\.[0-9]+)?
    | (?<![^\W_]) (?<!\.) \.[0-9]+     # .50, unless a letter, digit or dot comes before
    """,
    re.VERBOSE,
)


class Numeral(NamedTuple):
    """A numeral as it is written, its value, and its place in the text."""

    text: str
    value: float
    start: int
    end: int


def find_numerals(text: str) -> list[Numeral]:
    """The numerals of `text`, in order. One too long for a finite float64 is left as context."""
    return [numeral for numeral in _all_matches(text) if math.isfinite(numeral.value)]


def count_too_long(text: str) -> int:
    """How many numerals `find_numerals` leaves out, since no float64 holds them."""
    return sum(math.isinf(numeral.value) for numeral in _all_matches(text))


def _all_matches(text: str) -> list[Numeral]:
    return [
        Numeral(match[0], float(match[0].replace(",", "")), *match.span())
        for match in NUMERAL.finditer(text)
    ]


def format_numeral(value: float) -> str:
    """The plainest numeral for a value: no exponent, no separators and no trailing zeros."""
    return format(Decimal(repr(float(value))).normalize(), "f")


def digit_count(value: float) -> int:
    """Digits of the integer part. Values below 1 have one."""
    return Decimal(repr(float(value))).adjusted() + 1 if abs(value) >= 1 else 1


def join_at_mask(before: str, after: str) -> str:
    """Put a [MASK] between two texts. One that they hold already is defused, to leave just one."""
    return MASK.join(part.replace(MASK, "(MASK)") for part in (before, after))


def mask_span(text: str, start: int, end: int) -> str:
    """Hide text[start:end]."""
    return join_at_mask(text[:start], text[end:])
