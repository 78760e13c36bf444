"""The papers' grammar of a numeral: finding numerals in a text, writing them, and masking one."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

MASK = "[MASK]"  # How users see and write a masked numeral, whatever the encoder.
NUMERAL = re.compile(
    r"""
    (?: [0-9]{1,3} (?:,[0-9]{3})+ (?![0-9]) | [0-9]+ ) (?:\.[0-9]+)?
    | (?<![^\W_]) (?<!\.) \.[0-9]+     # .50, unless a letter, digit or dot comes before
    """,
    re.VERBOSE,
)
# The bins of Sakamoto and Aizawa's Figure 2: below 1, 1 to 10, ..., 100,000 and above.
BIN_EDGES = (1, 10, 100, 1_000, 10_000, 100_000)
LARGE = 10_000  # An answer counts as large from here up.


class Numeral(NamedTuple):
    """A numeral as it is written, its value, and its place in the text."""

    text: str
    value: float
    start: int
    end: int


def find_numerals(text: str) -> list[Numeral]:
    """Return the numerals of `text`, in order, except any too long for a finite float64."""
    return [numeral for numeral in _all_matches(text) if math.isfinite(numeral.value)]


def count_too_long(text: str) -> int:
    """Count the numerals that `find_numerals` leaves out because no float64 holds them."""
    return sum(math.isinf(numeral.value) for numeral in _all_matches(text))


def _all_matches(text: str) -> list[Numeral]:
    return [
        Numeral(match[0], float(match[0].replace(",", "")), *match.span())
        for match in NUMERAL.finditer(text)
    ]


def format_numeral(value: float) -> str:
    """Write a value plainly: with no exponent, no separators and no trailing zeros."""
    return format(Decimal(repr(float(value))).normalize(), "f")


def digit_count(value: float) -> int:
    """Count the digits of a value's integer part. Values below 1 have one."""
    return Decimal(repr(float(value))).adjusted() + 1 if abs(value) >= 1 else 1


def join_at_mask(before: str, after: str) -> str:
    """Join two texts with a [MASK]. Any that they already hold becomes `(MASK)`."""
    return MASK.join(part.replace(MASK, "(MASK)") for part in (before, after))


def mask_span(text: str, start: int, end: int) -> str:
    """Replace text[start:end] by [MASK]."""
    return join_at_mask(text[:start], text[end:])


def format_exact(value: Fraction) -> str:
    """Write a value as a decimal with no exponent or, if that would not end, as a fraction."""
    if value.denominator == 1:
        return f"{Decimal(value.numerator):f}"  # Unlike `str`, it takes any number of digits.
    places = value.denominator.bit_length()
    scaled = value * 10**places
    if scaled.denominator != 1:
        return str(value)
    sign, digits, _ = Decimal(scaled.numerator).as_tuple()
    return f"{Decimal((sign, digits, -places)):f}".rstrip("0").rstrip(".")
