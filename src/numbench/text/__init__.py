"""What a numeral is, and how text is masked. Pure Python."""

from numbench.text.numerals import Numeral, find_numerals
from numbench.text.variants import (
    delete_numbers,
    mask_magnitude,
    mask_numbers,
    mask_shape,
    mask_whole,
    mask_words,
    shuffle_numbers,
)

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
