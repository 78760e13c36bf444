"""One token times the scaled value, and a head that regresses it (Golkar et al. 2023).

By default the value is on a log scale, as in later comparisons: on a linear one, all numbers of
three digits are next to 0 beside one of six.
"""

from typing import Literal

import numpy as np
from torch import Tensor, nn

from numbench import decoders
from numbench.decoders import Setup, ValueEncoding

_LARGEST_IN_TRAINING = 5
_LARGEST = 1e9  # Its square, which normalising takes, is still a float32.


class XVal(ValueEncoding):
    class Options(decoders.Options):
        scale: Literal["log", "linear"] = "log"

    is_approximate = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.is_log = self.options.scale == "log"
        largest = self._on_scale(np.array([setup.largest_read, setup.largest_written], float))
        self.unit_read, self.unit_written = (x / _LARGEST_IN_TRAINING or 1.0 for x in largest)
        self.regression = nn.Sequential(
            nn.Linear(setup.width, setup.width), nn.GELU(), nn.Linear(setup.width, 1)
        )

    def features(self, values: np.ndarray) -> np.ndarray:
        return np.minimum(self._on_scale(values)[:, None] / self.unit_read, _LARGEST)

    def embed(self, tokens: Tensor, features: Tensor) -> Tensor:
        return tokens * features

    def wanted(self, values: np.ndarray) -> np.ndarray:
        return np.minimum(self._on_scale(values)[:, None] / self.unit_written, _LARGEST)

    def head(self, hidden: Tensor) -> Tensor:
        return self.regression(hidden)

    def loss(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        return (outputs - wanted).square().sum(dim=-1)

    def values(self, outputs: np.ndarray) -> np.ndarray:
        scaled = np.maximum(outputs[:, 0] * self.unit_written, 0)
        return np.expm1(scaled) if self.is_log else scaled

    def _on_scale(self, values: np.ndarray) -> np.ndarray:
        return np.log1p(values) if self.is_log else values


ENCODING = XVal
