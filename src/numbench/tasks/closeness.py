"""Measure how near an answer is to the right one. An answer is a number, or a list of them."""

import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from itertools import zip_longest

from numbench.text.numerals import format_exact

Answer = Sequence[Fraction]


def digits_right(read: Answer, gold: Answer) -> float:
    """Return the share of places, aligned at the point, in which the two have the same digit.

    A place that only one of them has is wrong, and so is every place under the wrong sign.
    """
    if len(read) != len(gold):
        return 0.0
    return sum(map(_share_of_places, read, gold)) / len(gold)


def relative_error(read: Answer, gold: Answer) -> float:
    """Return the error as a share of the right answer, or the worst in a list.

    No answer is infinite.
    """
    if len(read) != len(gold):
        return math.inf
    errors = [
        abs((one - right) / right) if right else math.inf
        for one, right in zip(read, gold, strict=True)
        if one != right
    ]
    worst = max(errors, default=0)
    return float(worst) if worst < sys.float_info.max / 100 else math.inf


def log_error(read: Answer, gold: Answer) -> float:
    """Return log10(1 + the absolute error), which is about its number of digits.

    No answer counts as 0.
    """
    given = read if len(read) == len(gold) else [Fraction(0)] * len(gold)
    errors = [1 + abs(one - right) for one, right in zip(given, gold, strict=True) if one != right]
    return sum(math.log10(x.numerator) - math.log10(x.denominator) for x in errors) / len(gold)


def _share_of_places(read: Fraction, gold: Fraction) -> float:
    if read == gold:
        return 1.0
    if read * gold < 0:
        return 0.0
    as_fraction = "/" in format_exact(gold)
    sides = zip(_sides(read, as_fraction), _sides(gold, as_fraction), strict=True)
    places = [one == other for pair in sides for one, other in zip_longest(*pair)]
    return sum(places) / len(places)


def _sides(value: Fraction, as_fraction: bool) -> tuple[str, str]:
    """Return the digits on each side of the point or the fraction bar, from the units outward."""
    value = abs(value)
    if as_fraction:
        return str(value.numerator)[::-1], str(value.denominator)[::-1]
    ending = round(value, 40) if "/" in format_exact(value) else value
    whole, _, decimals = format_exact(ending).partition(".")
    return whole[::-1], decimals
