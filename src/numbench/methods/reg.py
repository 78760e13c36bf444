"""Regression on log(1 + x) (Sakamoto and Aizawa 2021, eq. 4)."""

import math

import numpy as np
from torch import Tensor, nn

from numbench.io.predictions import RANKS
from numbench.methods import Answers, Masks, Method, Setup


def nearest_integers(value: float, largest: float) -> np.ndarray:
    """Rank the integers from 0 to `largest` by nearness, the lower first on a tie."""
    around = np.unique(np.floor(value) + np.arange(-RANKS, RANKS + 1))
    around = around[(around >= 0) & (around <= largest)]
    return around[np.argsort(np.abs(around - value), kind="stable")][:RANKS]


class Regression(Method):
    chooses_epoch_by_loss = True
    _replayable = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.largest = setup.largest
        self.output = nn.Linear(setup.width, 1)
        nn.init.zeros_(self.output.weight)
        nn.init.constant_(self.output.bias, setup.mean_log)

    def loss(self, masks: Masks, answers: Answers) -> Tensor:
        """Return the squared error. The output is not clamped, which would stop its gradient."""
        return (self.output(masks.vectors)[:, 0] - answers.logs).square()

    def rankings(self, masks: Masks) -> list[np.ndarray]:
        logs = self.output(masks.vectors)[:, 0].cpu().numpy().astype(np.float64)
        values = np.minimum(np.expm1(logs.clip(0, math.log1p(self.largest))), self.largest)
        return [nearest_integers(value, self.largest) for value in values]


METHOD = Regression
