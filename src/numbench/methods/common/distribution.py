"""A probability distribution over numerals. Values are float64 throughout."""

from typing import Self

import numpy as np

from numbench.io.predictions import RANKS


class Distribution:
    """Built from values in any order. The probabilities of equal values are summed."""

    def __init__(self, values: np.ndarray, probabilities: np.ndarray) -> None:
        values = np.asarray(values, dtype=np.float64)
        probabilities = np.asarray(probabilities, dtype=np.float64)
        if not (values[1:] > values[:-1]).all():
            order = np.argsort(values, kind="stable")
            values = values[order]
            firsts = np.flatnonzero(np.r_[True, values[1:] > values[:-1]])
            values, probabilities = values[firsts], np.add.reduceat(probabilities[order], firsts)
        self.values: np.ndarray = values
        self.probabilities: np.ndarray = probabilities / probabilities.sum()

    def mixed_with(self, other: Self, weight: float) -> Self:
        parts = (1 - weight) * self.probabilities, weight * other.probabilities
        return type(self)(np.concatenate([self.values, other.values]), np.concatenate(parts))

    def likeliest(self, count: int = RANKS) -> np.ndarray:
        """The likeliest values, the lower first on a tie."""
        count = min(count, len(self.values))
        leaders = np.flatnonzero(
            self.probabilities >= np.partition(self.probabilities, -count)[-count]
        )
        order = np.argsort(-self.probabilities[leaders], kind="stable")
        return self.values[leaders[order[:count]]]

    def quantile(self, share: float) -> float:
        """The least value at which the cumulative probability reaches `share`."""
        index = int(np.searchsorted(np.cumsum(self.probabilities), share))
        return float(self.values[min(index, len(self.values) - 1)])

    def probability(self, value: float) -> float:
        return float(self.probabilities[self.values == value].sum())

    def median_first(self) -> np.ndarray:
        return put_first(self.quantile(0.5), self.likeliest())


def put_first(first: float, ranking: np.ndarray) -> np.ndarray:
    return np.r_[first, ranking[ranking != first]][:RANKS]
