"""Statistics that take a weight for each row, so that one definition serves the bootstrap too."""

from collections.abc import Callable, Sequence
from functools import cache
from math import isqrt

import numpy as np

# From weights shaped [draws, rows] to one value for each draw.
Statistic = Callable[[np.ndarray], np.ndarray]


def mean_of(values: np.ndarray, within: np.ndarray | None = None) -> Statistic:
    """Build the weighted mean, over the rows `within` if given. A draw with none gives NaN."""
    counted = np.ones(len(values)) if within is None else within.astype(float)
    columns = np.stack([values * counted, counted], axis=1)

    def mean(weights: np.ndarray) -> np.ndarray:
        total, count = (weights @ columns).T
        return _ratio(total, count, np.nan)

    return mean


def median_of(values: np.ndarray, within: np.ndarray | None = None) -> Statistic:
    """Build the weighted median, over the rows `within` if given.

    A resample's median lies near the middle row, so the search starts there and widens if need be.
    """
    order = np.argsort(values, kind="stable")
    order = order if within is None else order[within[order]]
    halves = values[order] / 2  # The sum of two halves cannot overflow.
    centre = len(order) // 2

    @cache
    def flags_for(start: int) -> np.ndarray:
        """Flag the rows that come before `start` in the order, and all rows of the order."""
        flags = np.zeros((len(values), 2))
        flags[order[:start], 0] = flags[order, 1] = 1
        return flags

    def median(weights: np.ndarray, reach: int = 4 * isqrt(len(order)) + 1) -> np.ndarray:
        start, end = max(centre - reach, 0), centre + reach + 1
        before, total = np.split(weights @ flags_for(start), 2, axis=1)
        cumulative = weights.take(order[start:end], axis=1).cumsum(axis=1)
        middle = total / 2 - before
        if start > 0 and not ((middle > 0) & (middle < cumulative[:, -1:])).all():
            return median(weights, 4 * reach)
        low, high = (cumulative < middle).sum(1), (cumulative <= middle).sum(1)
        return halves[start + low] + halves[start + high]

    return median


def reach_of(
    correct: np.ndarray, lengths: np.ndarray, within: np.ndarray | None = None
) -> Statistic:
    """Build the reach: the greatest length up to which 9 rows in 10 are right, or else 0."""
    counted = np.ones(len(lengths), bool) if within is None else within
    steps = np.unique(lengths[counted])
    at_step = (lengths[:, None] == steps) & counted[:, None]
    surplus = at_step * (10 * correct[:, None] - 9)  # Its sum is 0 at exactly 9 in 10.
    rows, holds_in_all = at_step.astype(float), surplus.sum(axis=0) >= 0

    def reach(weights: np.ndarray) -> np.ndarray:
        holds = np.where(weights @ rows > 0, weights @ surplus >= 0, holds_in_all)
        return np.array([0.0, *steps])[holds.cumprod(axis=1).sum(axis=1)]

    return reach


def class_counts(gold: np.ndarray, predicted: np.ndarray, classes: Sequence[object]) -> np.ndarray:
    """Return three blocks of flags, each [rows, classes]: true positive, gold, and predicted."""
    is_gold, is_predicted = (
        np.stack([labels == label for label in classes], axis=1) for labels in (gold, predicted)
    )
    return np.concatenate([is_gold & is_predicted, is_gold, is_predicted], axis=1)


def precision_of(counts: np.ndarray) -> Statistic:
    return _class_score(counts, lambda gold_count, predicted_count: predicted_count)


def recall_of(counts: np.ndarray) -> Statistic:
    return _class_score(counts, lambda gold_count, predicted_count: gold_count)


def f1_of(counts: np.ndarray) -> Statistic:
    return _class_score(
        counts, lambda gold_count, predicted_count: (gold_count + predicted_count) / 2
    )


def _class_score(
    counts: np.ndarray, total: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Statistic:
    """Build a macro mean over `class_counts`, in percent. As in scikit-learn, 0 / 0 is 0.

    If no row truly is of any of the classes, there is nothing to find, and the score is NaN.
    """
    if not np.split(counts, 3, axis=1)[1].any():
        return lambda weights: np.full(len(weights), np.nan)
    columns = counts.astype(float)

    def score(weights: np.ndarray) -> np.ndarray:
        right, gold_count, predicted_count = np.split(weights @ columns, 3, axis=1)
        return 100 * _ratio(right, total(gold_count, predicted_count), 0.0).mean(axis=1)

    return score


def _ratio(above: np.ndarray, below: np.ndarray, empty: float) -> np.ndarray:
    return np.divide(above, below, out=np.full(above.shape, empty), where=below > 0)
