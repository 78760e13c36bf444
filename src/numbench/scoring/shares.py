"""Intervals for a share of texts, and for a paired difference between two shares."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np

from numbench.scoring.bootstrap import ALPHA

Texts = Collection[Hashable]  # Each row's text, or a key that is equal where the texts are.
_FEW = 30  # From here up, the usual interval is the wider of the two.


@dataclass(frozen=True)
class Measured:
    """A figure in percent, with its 95% interval and the p-value of its being zero."""

    value: float
    low: float
    high: float
    p: float


def measure_rate(shares: np.ndarray, texts: Texts) -> Measured:
    """Estimate the mean of per-row shares from 0 to 1, with Agresti and Coull's interval."""
    return _measure(np.atleast_2d(shares), texts, pseudo_counts=[0, 0, 1, 1])[0]


def measure_effect(differences: np.ndarray, texts: Texts) -> Measured:
    """Estimate the mean of paired differences from -1 to 1, with Bonett and Price's interval.

    `differences` has one value per row, or is shaped [seeds, rows]. The interval is too short where
    only a few rows differ, so it is widened to the exact one-sided bound.
    """
    from scipy.special import betaincinv

    effect, size = _measure(np.atleast_2d(differences), texts, pseudo_counts=[-1, 1])
    count = size * effect.value / 100
    if not 0 <= count < min(_FEW, size - 1):
        return effect
    exact = 100 * float(betaincinv(count + 1, size - count, 1 - ALPHA))
    return replace(effect, high=max(effect.high, exact))


def _measure(seeds: np.ndarray, texts: Texts, pseudo_counts: list[int]) -> tuple[Measured, float]:
    """Estimate a mean, and return it with its effective sample size.

    Rows with the same text are one observation of more weight, so the size is Kish's.
    `pseudo_counts` are added observations, which give the interval a width even if no answer
    changed.
    """
    from scipy.special import stdtr, stdtrit  # Slow to import, and loading a workspace needs none.

    text_of_row = np.unique(np.asarray(texts), return_inverse=True)[1]
    counts = np.bincount(text_of_row).astype(float)
    values = np.r_[np.bincount(text_of_row, seeds.mean(axis=0)) / counts, pseudo_counts]
    weights = np.r_[counts * counts.sum() / (counts**2).sum(), np.ones(len(pseudo_counts))]
    centre, size = np.average(values, weights=weights), weights.sum()
    # Take the larger of the plain and the sandwich variance, which wins if repeated texts differ.
    squares = (values - centre) ** 2
    variances = [max(weights @ squares, weights**2 @ squares) / size**2]
    freedoms = [size - 1]
    if len(seeds) > 1:
        variances.append(seeds.mean(axis=1).var(ddof=1) / len(seeds))
        freedoms.append(len(seeds) - 1)
    error = np.sqrt(sum(variances))
    freedom = error**4 / (np.square(variances) / freedoms).sum()  # Welch and Satterthwaite's.
    value, half_width = seeds.mean(), stdtrit(freedom, 1 - ALPHA / 2) * error
    low, high = np.clip(
        [centre - half_width, centre + half_width], min(pseudo_counts), max(pseudo_counts)
    )
    measured = Measured(
        value=100 * float(value),
        low=100 * float(min(low, value)),
        high=100 * float(max(high, value)),
        p=2 * float(stdtr(freedom, -abs(centre) / error)),
    )
    return measured, size - len(pseudo_counts)
