"""Misses with the right digits at another scale, such as 412,000 for 412, or 0.2 for 20."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

OFF_BY_SCALE = "misses_off_by_scale"
SLIP_FACTORS = [Fraction(10) ** (sign * power) for power in (2, 3, 6, 9) for sign in (1, -1)]
# A skill's answer can be in words. The lengths are bounded, so that reading one is quick.
_PLAIN_NUMBER = re.compile(r"-?\d{1,999}(/[1-9]\d{0,999}|(\.\d{1,999})?([eE][+-]?\d{1,3})?)")


def find_scale_slips(records: pd.DataFrame) -> np.ndarray:
    """Flag each miss that is exactly 100, 1,000, a million or a billion times too big or small."""
    is_slip = np.zeros(len(records), bool)
    is_miss = (~records["correct"] & records["read"].notna()).to_numpy(bool)
    is_slip[is_miss] = list(map(_is_slip, records["read"][is_miss], records["gold"][is_miss]))
    return is_slip


def describe_scale_slips(metrics: Mapping[str, Any]) -> str:
    """Return a warning if most of a run's misses are scale slips, or else an empty string."""
    if (share := metrics.get(OFF_BY_SCALE) or 0) <= 50:
        return ""
    return (
        f"{share:.0f}% of the misses are off by exactly a hundred, a thousand, a million or a "
        "billion times. Check that the questions say which scale the answers are in."
    )


@lru_cache(maxsize=2**14)  # A comparison builds the same metrics several times.
def _is_slip(read: str, gold: str) -> bool:
    """Return whether an answer is a scale slip. A list's numbers must all share the factor."""
    said, right = _numbers(read), _numbers(gold)
    if len(said) != len(right) or not any(right):
        return False
    ratio = next(value / answer for value, answer in zip(said, right, strict=True) if answer)
    return ratio in SLIP_FACTORS and said == [ratio * answer for answer in right]


def _numbers(text: str) -> list[Fraction]:
    pieces = text.split(", ")
    return list(map(Fraction, pieces)) if all(map(_PLAIN_NUMBER.fullmatch, pieces)) else []
