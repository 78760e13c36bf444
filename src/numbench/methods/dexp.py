"""A discrete exponent and a truncated normal mantissa (Berg-Kirkpatrick and Spokoyny 2020).

Zero has no exponent, so it is a class of its own, with a probability and no density.
"""

import math

import numpy as np
import torch
from pydantic import PositiveFloat
from torch import Tensor, nn
from torch.special import ndtr

from numbench import methods
from numbench.io.predictions import RANKS
from numbench.methods import Answers, Distribution, Masks, Method, Setup
from numbench.methods.common.distribution import put_first

LOWEST, HIGHEST = -6, 17  # Values beyond these exponents count as lying at the edge.
ZERO = HIGHEST - LOWEST + 1
_POWERS = np.array([float(f"1e{exponent}") for exponent in range(LOWEST, HIGHEST + 2)])


def decompose(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each value's exponent class and mantissa: y = mantissa * 10 ** (exponent + 1)."""
    classes = (np.searchsorted(_POWERS, values, side="right") - 1).clip(0, ZERO - 1)
    mantissas = (values / _POWERS[classes + 1]).clip(0.1, 1)
    return np.where(values == 0, ZERO, classes), mantissas.astype(np.float32)


def mantissa_log_density(mantissas: Tensor, means: Tensor, spread: float) -> Tensor:
    """Return the log density of a normal distribution that is cut off at 0.1 and 1."""
    mass = ndtr((1 - means) / spread) - ndtr((0.1 - means) / spread)
    normal = -0.5 * ((mantissas - means) / spread).square()
    return normal - (mass * spread * math.sqrt(2 * math.pi)).log()


class DiscreteExponent(Method):
    chooses_epoch_by_loss = True
    _replayable = True

    class Options(methods.Options):
        spread: PositiveFloat = 0.15

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.exponent = nn.Linear(setup.width, ZERO + 1)
        self.mantissa = nn.Linear(setup.width, ZERO + 1)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def _heads(self, masks: Masks) -> tuple[Tensor, Tensor]:
        """Return the log probability of each exponent, and the mean of its mantissa."""
        means = 0.1 + 0.9 * self.mantissa(masks.vectors).sigmoid()
        return self.exponent(masks.vectors).log_softmax(-1), means

    def _log_density(self, masks: Masks, classes: Tensor, mantissas: Tensor) -> Tensor:
        """Return the log density, without the Jacobian, of values shaped [masks or 1, count]."""
        exponents, means = self._heads(masks)
        classes = classes.expand(len(means), -1)
        density = mantissa_log_density(mantissas, means.gather(1, classes), self.options.spread)
        return exponents.gather(1, classes) + density * (classes != ZERO)

    def answer_features(
        self, values: np.ndarray, visible: np.ndarray | None
    ) -> dict[str, np.ndarray]:
        classes, mantissas = decompose(values[:, None])
        return {"classes": classes, "mantissas": mantissas}

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        return -self._log_density(masks, **answers.features)[:, 0]

    def rankings(self, masks: Masks) -> list[np.ndarray]:
        """Rank the likeliest exponent's rounded mean first, then the vocabulary by density."""
        exponents, means = (head.cpu().numpy() for head in self._heads(masks))
        parts = map(torch.from_numpy, decompose(self.values[None]))
        density = self._log_density(masks, *(part.to(masks.vectors.device) for part in parts))
        others = density.topk(min(RANKS, len(self.values))).indices.cpu().numpy()
        return [
            put_first(_rounded_value(best, float(mean[best])), self.values[rows])
            for best, mean, rows in zip(exponents.argmax(1), means, others, strict=True)
        ]

    def distributions(self, masks: Masks) -> list[Distribution]:
        """Give each vocabulary value the mass of the interval that is nearest to it."""
        exponents, means = (head.cpu().double() for head in self._heads(masks))
        shares, spread = exponents.exp(), self.options.spread
        borders = self.values[:-1] / 2 + self.values[1:] / 2
        classes, mantissas = map(torch.from_numpy, decompose(borders))
        low, high = (ndtr((edge - means[:, classes]) / spread) for edge in (0.1, 1.0))
        within = (ndtr((mantissas - means[:, classes]) / spread) - low) / (high - low)
        lower_classes = shares[:, ZERO:] + shares.cumsum(1) - shares
        cumulative = (lower_classes[:, classes] + shares[:, classes] * within).numpy()
        masses = np.diff(cumulative, prepend=0.0, append=1.0).clip(min=0)
        return [Distribution(self.values, row) for row in masses]


def _rounded_value(exponent_class: int, mantissa: float) -> float:
    """Round to an integer, as `reg` does; below 1, to two significant digits."""
    if exponent_class == ZERO:
        return 0.0
    value = mantissa * _POWERS[exponent_class + 1]
    return float(round(value)) if value >= 1 else float(f"{value:.2g}")


METHOD = DiscreteExponent
