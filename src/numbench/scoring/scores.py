"""A model's score on one metric, with each group's contribution to it.

The bootstrap sees only the groups that it was given. With a handful of errors, or of rows on which
two models differ, its interval is too narrow, and with none it has no width. The contributions tell
how far one more group could move the score, which widens it.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Self, TypeVar

import numpy as np
import pandas as pd

from numbench.scoring.bootstrap import ALPHA, DRAWS, Estimate, bootstrap
from numbench.scoring.metric import Metric

_FEW = 30  # With so many right answers and as many wrong ones, resampling is enough.
_ROUNDING = 1e-9

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Score:
    """One metric of one model, or the difference between two models' scores."""

    metric: Metric
    estimate: Estimate
    weights: pd.Series  # By group: its share of the examples.
    parts: pd.Series  # By group: its contribution to the score.
    miss: float  # How far apart a right and a wrong answer score.

    @property
    def value(self) -> float:
        return self.estimate.value

    @property
    def size(self) -> float:
        """Kish's effective number of groups, which is smaller where a few are large."""
        return 1 / float((self.weights**2).sum())

    def step(self, parts: pd.Series) -> float:
        """Estimate how far one more group, contributing like `parts`, would move the score.

        It is the root mean square of the parts that are not 0, and of one made-up group that goes
        from all right to all wrong.
        """
        seen = parts[parts.abs() > _ROUNDING]
        return float(np.sqrt(np.mean(np.r_[seen, self.miss / self.size] ** 2)))

    def interval(self) -> tuple[float, float]:
        """Return the score's 95% interval. Near 0 or 100 it covers the binomial interval too."""
        low, high = np.clip(self.estimate.interval(), *self.metric.bounds).tolist()
        if not self.metric.is_rate or np.isnan(self.value):
            return low, high
        share = float(np.clip(self.value / 100, 0, 1))
        rarer = self.miss * self.weights - self.parts if share > 0.5 else self.parts
        count = 100 / self.step(rarer)
        if count * min(share, 1 - share) >= _FEW:
            return low, high
        least, most = binomial_interval(share, count)
        return min(low, 100 * least), max(high, 100 * most)

    def __sub__(self, other: Self) -> Self:
        """Return the difference of two scores on the same resamples."""
        return replace(
            self,
            estimate=self.estimate - other.estimate,
            parts=self.parts - other.parts,
            miss=max(self.miss, other.miss),
        )


def score_metrics(
    groups: np.ndarray,
    metrics: Mapping[K, Sequence[Metric]],
    draws: int = DRAWS,
    among: np.ndarray | None = None,
) -> dict[K, Score]:
    """Score each key from its metric at each seed, on the same resamples. See `bootstrap`."""
    statistics = {key: [seed.statistic() for seed in seeds] for key, seeds in metrics.items()}
    estimates = bootstrap(groups, statistics, draws, among)
    names, group_of_row = np.unique(groups, return_inverse=True)
    index, scores = pd.Index(names), {}
    for key, seeds in metrics.items():
        first = seeds[0]
        counted = first.counted(group_of_row)
        per_example = first.counted(np.mean([seed.per_example() for seed in seeds], axis=0))
        weights, parts = (
            pd.Series(np.bincount(counted, values, len(names)), index) / len(counted)
            for values in (None, per_example)
        )
        miss = max(seed.cost_of_a_miss() for seed in seeds)
        scores[key] = Score(first, estimates[key], weights[weights > 0], parts[weights > 0], miss)
    return scores


def mean_score(scores: Sequence[Score]) -> Score:
    """Average scores over test sets, with equal weights. A shared group counts as one."""

    def mean_by_group(columns: list[pd.Series]) -> pd.Series:
        return pd.concat(columns).groupby(level=0).sum() / len(scores)

    total = reduce(add, (score.estimate for score in scores))
    return Score(
        max((score.metric for score in scores), key=lambda metric: metric.bounds[1]),
        Estimate(total.seeds / len(scores), total.resampled / len(scores)),
        mean_by_group([score.weights for score in scores]),
        mean_by_group([score.parts for score in scores]),
        max(score.miss for score in scores),
    )


def binomial_interval(share: float, count: float) -> tuple[float, float]:
    """Return Clopper and Pearson's interval for a share of `count` observations."""
    from scipy.special import betaincinv

    right, wrong = share * count, (1 - share) * count
    return (
        float(betaincinv(right, wrong + 1, ALPHA / 2)) if right else 0.0,
        float(betaincinv(right + 1, wrong, 1 - ALPHA / 2)) if wrong else 1.0,
    )
