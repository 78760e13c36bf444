"""A probability distribution over numerals. Values are float64 throughout."""

from typing import Self

import numpy as np

from numbench.io.predictions import RANKS


class Distribution:
    """Probabilities of values, given in any order. Those of equal values are summed."""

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
        """Return the mixture in which `other` has the share `weight`."""
        parts = (1 - weight) * self.probabilities, weight * other.probabilities
        return type(self)(np.concatenate([self.values, other.values]), np.concatenate(parts))

    def likeliest(self, count: int = RANKS) -> np.ndarray:
        """Return the likeliest values, the lower first on a tie."""
        count = min(count, len(self.values))
        leaders = np.flatnonzero(
            self.probabilities >= np.partition(self.probabilities, -count)[-count]
        )
        order = np.argsort(-self.probabilities[leaders], kind="stable")
        return self.values[leaders[order[:count]]]

    def quantile(self, share: float) -> float:
        """Return the least value at which the cumulative probability reaches `share`."""
        index = int(np.searchsorted(np.cumsum(self.probabilities), share))
        return float(self.values[min(index, len(self.values) - 1)])

    def probability(self, value: float) -> float:
        """Return the probability of exactly this value."""
        return float(self.probabilities[self.values == value].sum())

    def median_first(self) -> np.ndarray:
        """Return a ranking of the median, and then the likeliest other values."""
        return put_first(self.quantile(0.5), self.likeliest())


def put_first(first: float, ranking: np.ndarray) -> np.ndarray:
    """Return a ranking with `first` moved or added to its head."""
    return np.r_[first, ranking[ranking != first]][:RANKS]
