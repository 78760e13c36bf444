"""Intervals and paired differences, from resampling whole groups and from the spread of seeds."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from numbench.scoring.statistics import Statistic

DRAWS = 2000
ALPHA = 0.05
_WEIGHTS_AT_ONCE = 500_000

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Estimate:
    """A statistic at each seed and on each resample, from which its interval is computed."""

    seeds: np.ndarray  # The statistic on the whole test set, at each seed.
    resampled: np.ndarray  # Its mean over the seeds, at each draw.

    @property
    def value(self) -> float:
        """The mean over the seeds."""
        return float(self.seeds.mean())

    @property
    def spread(self) -> float | None:
        """The standard deviation over the seeds, where that is defined."""
        if len(self.seeds) == 1 or not np.isfinite(self.seeds).all():
            return None
        return float(self.seeds.std(ddof=1))

    def draws(self, stream: int = 1) -> np.ndarray:
        """Return the resampled values, with the seeds' spread added as Student's t.

        Resampling a few seeds would understate that spread.
        """
        if not self.spread:
            return self.resampled
        count = len(self.seeds)
        noise = np.random.RandomState(stream).standard_t(count - 1, len(self.resampled))
        return self.resampled + noise * self.spread / np.sqrt(count)

    def interval(self) -> tuple[float, float]:
        """Return the ends of the 95% interval."""
        draws = defined(self.draws())
        if not len(draws):
            return np.nan, np.nan
        low, high = np.quantile(draws, [ALPHA / 2, 1 - ALPHA / 2], method="nearest")
        return float(low), float(high)

    def __neg__(self) -> Self:
        return type(self)(-self.seeds, -self.resampled)

    def __add__(self, other: Self) -> Self:
        return self - -other

    def __sub__(self, other: Self) -> Self:
        """Subtract two estimates from one `bootstrap`. Their seeds are paired if they can be."""
        if len(self.seeds) == len(other.seeds) or 1 in (len(self.seeds), len(other.seeds)):
            seeds, resampled = other.seeds, other.resampled
        else:
            seeds, resampled = np.array([other.value]), other.draws(stream=2)
        return type(self)(_subtract(self.seeds, seeds), _subtract(self.resampled, resampled))


def defined(draws: np.ndarray) -> np.ndarray:
    """Drop the NaN draws, which are resamples that held no row of the statistic's slice."""
    return draws[~np.isnan(draws)]


def bootstrap(
    groups: np.ndarray,
    statistics: Mapping[K, Sequence[Statistic]],
    draws: int = DRAWS,
    among: np.ndarray | None = None,
) -> dict[K, Estimate]:
    """Resample whole groups, and estimate each key from its statistic at each seed.

    All keys see the same resamples, so their estimates are paired. Separate calls are paired too if
    they pass the same `among`: the groups to draw from, of which `groups` may be a subset.
    """
    names = np.unique(groups if among is None else among)
    group_of_row = np.searchsorted(names, groups)
    generator = np.random.RandomState(0)  # The one whose stream NumPy promises never to change.
    resampled: dict[K, list[np.ndarray]] = {key: [] for key in statistics}
    step = max(1, _WEIGHTS_AT_ONCE // max(len(groups), len(names)))
    for done in range(0, draws, step):
        picks = generator.randint(len(names), size=(min(step, draws - done), len(names)))
        counts = np.empty(picks.shape)
        for row, draw in zip(counts, picks, strict=True):
            row[:] = np.bincount(draw, minlength=len(names))
        weights = counts.take(group_of_row, axis=1)
        for key, seeds in statistics.items():
            resampled[key].append(np.mean([seed(weights) for seed in seeds], axis=0))
    return {
        key: Estimate(evaluate_on_all_rows(seeds, len(groups)), np.concatenate(resampled[key]))
        for key, seeds in statistics.items()
    }


def evaluate_on_all_rows(seeds: Sequence[Statistic], rows: int) -> np.ndarray:
    """Return each seed's statistic on the whole test set, without resampling."""
    return np.concatenate([seed(np.ones((1, rows))) for seed in seeds])


def _subtract(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Subtract, with two infinite errors counted as equally bad."""
    with np.errstate(invalid="ignore"):
        return np.where(first == second, 0.0, first - second)
