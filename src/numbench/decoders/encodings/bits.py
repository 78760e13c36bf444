"""One token plus the 64 bits of the IEEE 754 value as ±1, and a head that gives each bit.

It is after BitTokens (2026).
"""

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from numbench.decoders import Setup, ValueEncoding


class Bits(ValueEncoding):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.way_out = nn.Linear(setup.width, 64)

    def features(self, values: np.ndarray) -> np.ndarray:
        return 2.0 * np.unpackbits(values.astype(">f8")[:, None].view(np.uint8), axis=1) - 1

    def head(self, hidden: Tensor) -> Tensor:
        return self.way_out(hidden)

    def loss(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        return binary_cross_entropy_with_logits(outputs, (wanted + 1) / 2, reduction="none").sum(-1)

    def values(self, outputs: np.ndarray) -> np.ndarray:
        return np.abs(np.packbits(outputs > 0, axis=1).view(">f8")[:, 0].astype(float))


ENCODING = Bits
