"""One token plus the cosine and sine of the value at the periods 10, 100, ... (Zhou et al. 2025).

On the way out, each pair of coordinates is read as the nearest of ten angles, which is one digit.
"""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from numbench import decoders
from numbench.decoders import Setup, ValueEncoding


def _on_the_circle(turns: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], axis=-1)


_DIGITS = _on_the_circle(np.arange(10) / 10)


class Fone(ValueEncoding):
    class Options(decoders.Options):
        digits: int = Field(default=15, ge=1, le=15)  # With the decimals. A float64 has no more.

    angles: Tensor

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.unit, self.powers = 10.0**setup.decimals, 10.0 ** np.arange(self.options.digits)
        self.way_out = nn.Linear(setup.width, 2 * len(self.powers))
        self.register_buffer("angles", torch.tensor(_DIGITS).float(), persistent=False)

    def features(self, values: np.ndarray) -> np.ndarray:
        turns = self._remainders(values) / (10 * self.powers)
        return _on_the_circle(turns).reshape(len(values), 2 * len(self.powers))

    def wanted(self, values: np.ndarray) -> np.ndarray:
        digits = self._remainders(values) // self.powers
        return _DIGITS[digits.astype(int)].reshape(len(values), 2 * len(self.powers))

    def head(self, hidden: Tensor) -> Tensor:
        return self.way_out(hidden)

    def loss(self, outputs: Tensor, wanted: Tensor) -> Tensor:
        logits, right = (x.unflatten(1, (-1, 2)) @ self.angles.T for x in (outputs, wanted))
        of_digits = cross_entropy(
            logits.flatten(0, 1), right.argmax(-1).flatten(), reduction="none"
        )
        return of_digits.view(logits.shape[:2]).sum(dim=-1)

    def values(self, outputs: np.ndarray) -> np.ndarray:
        pairs = outputs.reshape(len(outputs), len(self.powers), 2)
        return (pairs @ _DIGITS.T).argmax(axis=-1) @ self.powers / self.unit

    def _remainders(self, values: np.ndarray) -> np.ndarray:
        """Return each value, in units of its last decimal place, modulo each period."""
        whole = np.rint(np.fmod(values, 10 * self.powers[-1]) * self.unit)
        return np.fmod(whole[:, None], 10 * self.powers)


ENCODING = Fone
