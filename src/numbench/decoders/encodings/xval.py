"""One token times the scaled value, and a head that regresses it (Golkar et al. 2023)."""

import numpy as np
from torch import Tensor, nn

from numbench.decoders import Setup, ValueEncoding

_LARGEST_IN_TRAINING = 5
_LARGEST = 1e9  # Its square, which normalising takes, is still a float32.


class XVal(ValueEncoding):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.unit_read = setup.largest_read / _LARGEST_IN_TRAINING or 1.0
        self.unit_written = setup.largest_written / _LARGEST_IN_TRAINING or 1.0
        self.regression = nn.Sequential(
            nn.Linear(setup.width, setup.width), nn.GELU(), nn.Linear(setup.width, 1)
        )

    def features(self, values: np.ndarray) -> np.ndarray:
        return np.minimum(values[:, None] / self.unit_read, _LARGEST)

    def embed(self, tokens: Tensor, features: Tensor) -> Tensor:
        return tokens * features

    def wanted(self, values: np.ndarray) -> np.ndarray:
        return np.minimum(values[:, None] / self.unit_written, _LARGEST)

    def head(self, hidden: Tensor) -> Tensor:
        return self.regression(hidden)

    def loss(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        return (outputs - wanted).square().sum(dim=-1)

    def values(self, outputs: np.ndarray) -> np.ndarray:
        return np.maximum(outputs[:, 0] * self.unit_written, 0)


ENCODING = XVal
