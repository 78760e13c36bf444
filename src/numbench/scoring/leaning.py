"""The one rule for whether a classifier leans on numbers. `audit` and the pipeline both use it."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from numbench.config.claims import FEWEST_TEXTS, MARGIN
from numbench.scoring.bootstrap import ALPHA

Texts = Collection[Hashable]  # Each row's text, or a key that is equal where the texts are.
Verdict = Literal["leans", "does_not_lean", "inconclusive"]


@dataclass(frozen=True)
class Measured:
    """A figure in percent, with its 95% interval and the p-value of its being zero."""

    value: float
    low: float
    high: float
    p: float


def measure_rate(shares: np.ndarray, texts: Texts) -> Measured:
    """The mean of a share from 0 to 1 for each row, with Agresti and Coull's interval."""
    return _measure(np.atleast_2d(shares), texts, made_up=[0, 0, 1, 1])


def measure_effect(differences: np.ndarray, texts: Texts) -> Measured:
    """The mean of a paired difference from -1 to 1 for each row, with Bonett and Price's interval.

    With two dimensions, each of the first is a model trained at another seed.
    """
    return _measure(np.atleast_2d(differences), texts, made_up=[-1, 1])


def judge(effect: Measured, changed_texts: int, margin: float = MARGIN) -> Verdict:
    """`changed_texts` counts the distinct texts that the rewrite made any change to."""
    if changed_texts < FEWEST_TEXTS:
        return "inconclusive"
    if effect.low > 0 and effect.value >= margin:
        return "leans"
    return "does_not_lean" if effect.high < margin else "inconclusive"


def _measure(seeds: np.ndarray, texts: Texts, made_up: list[int]) -> Measured:
    """The `made_up` observations give an interval a width even where no answer changed.

    Rows of one text are one observation, of more weight, so the size is Kish's effective one.
    """
    by_text = pd.Series(seeds.mean(axis=0), dtype=float).groupby(pd.Index(texts).factorize()[0])
    counts = by_text.size().to_numpy(float)
    values = np.r_[by_text.mean(), made_up]
    weights = np.r_[counts * counts.sum() / (counts**2).sum(), np.ones(len(made_up))]
    centre, size = np.average(values, weights=weights), weights.sum()
    variances = [np.average((values - centre) ** 2, weights=weights) / size]
    freedoms = [size - 1]
    if len(seeds) > 1:
        variances.append(seeds.mean(axis=1).var(ddof=1) / len(seeds))
        freedoms.append(len(seeds) - 1)
    error = np.sqrt(sum(variances))
    freedom = error**4 / (np.square(variances) / freedoms).sum()  # Welch and Satterthwaite's.
    value, reach = seeds.mean(), stdtrit(freedom, 1 - ALPHA / 2) * error
    low, high = np.clip([centre - reach, centre + reach], min(made_up), max(made_up))
    return Measured(
        value=100 * float(value),
        low=100 * float(min(low, value)),
        high=100 * float(max(high, value)),
        p=2 * float(stdtr(freedom, -abs(centre) / error)),
    )
