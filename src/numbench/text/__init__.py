"""What a numeral is, and the arms, which rewrite the numbers of a text. Pure Python."""

from numbench.text.arms import (
    delete_numbers,
    mask_magnitude,
    mask_numbers,
    mask_shape,
    mask_whole,
    mask_words,
    shuffle_numbers,
)
from numbench.text.numerals import Numeral, find_numerals

__all__ = [
    "Numeral",
    "delete_numbers",
    "find_numerals",
    "mask_magnitude",
    "mask_numbers",
    "mask_shape",
    "mask_whole",
    "mask_words",
    "shuffle_numbers",
]
