"""Reversed digits in columns, with no positions: a token attends only to nearby place values.

It is built for arithmetic that works place by place, such as sums and differences, where each digit
of the answer follows from two columns. It cannot help with products or comparisons, which need
digits that it hides. The model is told where a token stands and never what it is, so nothing here
computes the answer.
"""

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from numbench import decoders
from numbench.decoders import Setup
from numbench.decoders.common.encoding import places_in_rows
from numbench.decoders.encodings.reversed import Reversed

# The token's own numeral, the one before, and any earlier: a difference must tell them apart.
_NUMERALS = 3
_GAIN = 10  # Adam moves a weight by about its rate, which is too slow for a bias.


class Local(Reversed):
    class Options(decoders.Options):
        reach: PositiveInt = 2  # The places that a token sees on each side of its own.

    is_in_columns = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.offsets = 2 * self.options.reach + 1
        # A row for each numeral and offset, and a last one for the start token.
        self.bias = nn.Parameter(torch.zeros(_NUMERALS * self.offsets + 1, setup.heads))

    def positions(self, in_numeral: np.ndarray, draws: np.ndarray) -> np.ndarray:
        return np.zeros(in_numeral.shape, int)

    def attention_bias(self, in_numeral: Tensor, queries: int) -> Tensor:
        # An operator has the place before the units, and belongs to the numeral that follows it.
        places = places_in_rows(in_numeral)
        ends = nn.functional.pad(in_numeral[:, :-1] & ~in_numeral[:, 1:], (1, 0))
        numerals = ends.cumsum(dim=1)

        offsets = places[:, None, :] - places[:, -queries:, None]
        numerals_back = (numerals[:, -queries:, None] - numerals[:, None, :]).clamp(
            0, _NUMERALS - 1
        )
        start, hidden = len(self.bias) - 1, len(self.bias)
        rows = numerals_back * self.offsets + offsets + self.options.reach
        rows = rows.masked_fill(offsets.abs() > self.options.reach, hidden)
        rows[:, :, 0] = start
        table = nn.functional.pad(_GAIN * self.bias, (0, 0, 0, 1), value=-torch.inf)
        return nn.functional.embedding(rows, table).permute(0, 3, 1, 2)


ENCODING = Local
