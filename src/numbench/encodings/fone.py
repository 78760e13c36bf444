"""The cosine and sine of the value at periods that are powers of ten, after Zhou et al. 2025.

Each period gives one digit. As in the authors' code, a linear layer takes them to a word's size,
and they are added to one learned vector for all numerals.
"""

import numpy as np
from torch import Tensor

from numbench.encodings import Encoding, Setup

_PERIODS = 10.0 ** np.arange(-3, 13)  # For 4 digits after the point, and 12 before it.


class Fone(Encoding):
    one_position = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.number = setup.new_weights(setup.width)
        self.linear = setup.new_weights(2 * len(_PERIODS), setup.width)

    def features(self, values: np.ndarray) -> np.ndarray:
        # In float64, and reduced first: the last digits of a long numeral would be lost otherwise.
        angles = 2 * np.pi * np.fmod(values[:, None], _PERIODS) / _PERIODS
        return np.hstack([np.cos(angles), np.sin(angles)])

    def forward(self, words: Tensor, features: Tensor) -> Tensor:
        # Dividing by the features' norm gives the result the scale of a word vector.
        return self.number + features @ self.linear / len(_PERIODS) ** 0.5


ENCODING = Fone
