"""Rankings of numerals that read no words."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from numbench.io.predictions import RANKS

_REACH = 200  # Numerals on each side, so that a book is not quadratic work.


def mode(train: np.ndarray, test: pa.Table) -> list[list[float]]:
    """Rank the commonest training numerals first."""
    return [commonest(train)] * len(test)


def median(train: np.ndarray, test: pa.Table) -> list[list[float]]:
    """Rank the training median first, and then the training values that lie nearest to it."""
    middle = np.quantile(train, 0.5, method="inverted_cdf")
    values = np.unique(train)
    return [values[np.argsort(np.abs(values - middle), kind="stable")][:RANKS].tolist()] * len(test)


def copy(train: np.ndarray, test: pa.Table) -> list[list[float]]:
    """Rank the passage's other numerals, the commonest and then the nearest first.

    The commonest training numerals fill the remaining places.
    """
    starts, values = test["start"].to_numpy(), test["gold"].to_numpy()
    passages = defaultdict(list)
    for row, passage in enumerate(test["passage"].to_pylist()):
        passages[passage].append(row)
    fallback = commonest(train)
    rankings = {}
    for rows in passages.values():
        for at, row in enumerate(rows):
            others = rows[max(at - _REACH, 0) : at] + rows[at + 1 : at + 1 + _REACH]
            nearest_first = np.argsort(np.abs(starts[others] - starts[row]), kind="stable")
            # On a tie, most_common keeps the order of first sight.
            counts = Counter(values[others][nearest_first].tolist()).most_common(RANKS)
            rankings[row] = list(dict.fromkeys([value for value, _ in counts] + fallback))[:RANKS]
    return [rankings[row] for row in range(len(test))]


def commonest(train: np.ndarray) -> list[float]:
    """Return the ten commonest values, the lower first on a tie."""
    values, counts = np.unique(train, return_counts=True)
    return values[np.argsort(-counts, kind="stable")][:RANKS].tolist()


BASELINES: dict[str, Callable[[np.ndarray, pa.Table], list[list[float]]]] = {
    "mode": mode,
    "median": median,
    "copy": copy,
}
