"""Reversed digits, where those of one place value share a position id.

It is after Cho et al. 2024 and McLeish et al. 2024. In training the ids start at random, and go
round a ring, so that every id and most pairs of ids are met in short sums. All other tokens have
the id before the first digit's, which suits arithmetic and not prose.
"""

import numpy as np
from pydantic import Field

from numbench import decoders
from numbench.decoders.encodings.reversed import Reversed


class Coupled(Reversed):
    class Options(decoders.Options):
        ring: int = Field(default=14, ge=2)  # It holds numerals of up to ring - 1 digits.

    def positions(self, in_numeral: np.ndarray, draws: np.ndarray) -> np.ndarray:
        seen = in_numeral.cumsum(axis=1)
        places = seen - np.maximum.accumulate(seen * ~in_numeral, axis=1)
        starts = (draws * self.options.ring).astype(int)
        return (starts[:, None] + places) % self.options.ring


ENCODING = Coupled
