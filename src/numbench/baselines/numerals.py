"""Rankings of numerals that read no words."""

from collections import Counter, defaultdict
from collections.abc import Callable

import numpy as np
import pyarrow as pa

from numbench.common.records import RANKS


def mode(train: np.ndarray, test: pa.Table) -> list[list[float]]:
    """The commonest training numerals, the lower first on a tie."""
    return [_commonest(train)] * len(test)


def median(train: np.ndarray, test: pa.Table) -> list[list[float]]:
    """The training median, then the training values that lie nearest to it."""
    middle = np.quantile(train, 0.5, method="inverted_cdf")
    values = np.unique(train)
    return [values[np.argsort(np.abs(values - middle), kind="stable")][:RANKS].tolist()] * len(test)


def copy(train: np.ndarray, test: pa.Table) -> list[list[float]]:
    """The passage's other numerals, commonest then nearest first; then those of `mode`."""
    rows = test.select(["passage", "start", "gold"]).to_pylist()
    passages = defaultdict(list)
    for row in rows:
        passages[row["passage"]].append(row)
    fallback = _commonest(train)
    rankings = []
    for row in rows:
        others = [other for other in passages[row["passage"]] if other is not row]
        others.sort(key=lambda other, start=row["start"]: abs(other["start"] - start))  # type: ignore[misc]
        # most_common keeps the order of first sight on a tie, which is nearest first.
        ranked = [
            value for value, _ in Counter(other["gold"] for other in others).most_common(RANKS)
        ]
        rankings.append(list(dict.fromkeys(ranked + fallback))[:RANKS])
    return rankings


def _commonest(train: np.ndarray) -> list[float]:
    values, counts = np.unique(train, return_counts=True)
    return values[np.argsort(-counts, kind="stable")][:RANKS].tolist()


BASELINES: dict[str, Callable[[np.ndarray, pa.Table], list[list[float]]]] = {
    "mode": mode,
    "median": median,
    "copy": copy,
}
