"""Reversed digits in columns, where those of one place value share a position id.

It is after Cho et al. 2024 and McLeish et al. 2024. In training the ids start at random, and go
round a ring, so that every id and most pairs of ids are met in short sums. The start token has an
id of its own. All other tokens have the id before the first digit's, which suits arithmetic and not
prose.
"""

import numpy as np
import torch
from pydantic import Field

from numbench import decoders
from numbench.decoders import Setup
from numbench.decoders.common.encoding import places_in_rows
from numbench.decoders.encodings.reversed import Reversed


class Coupled(Reversed):
    class Options(decoders.Options):
        ring: int = Field(default=14, ge=2)  # It holds numerals of up to ring - 1 digits.
        columns: bool = True  # Whether it has the start token and the answer of fixed length.

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.is_in_columns = self.options.columns

    def positions(self, in_numeral: np.ndarray, draws: np.ndarray) -> np.ndarray:
        starts = (draws * self.options.ring).astype(int)
        places = places_in_rows(torch.tensor(in_numeral)).numpy()
        ids = (starts[:, None] + places) % self.options.ring
        if self.is_in_columns:
            ids[:, 0] = self.options.ring
        return ids


ENCODING = Coupled
