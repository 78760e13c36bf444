"""A metric, and the grading that gives a kind of answer its metrics."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from numbench.io.predictions import REPLY_FAULTS
from numbench.io.runs import Run
from numbench.scoring.statistics import Statistic, mean_of


@dataclass(frozen=True, eq=False)
class Metric:
    """A score for each example of a run, and how to sum them up and read the result."""

    scores: np.ndarray
    summed_by: Callable[[np.ndarray], Statistic] | None = None  # By default, their mean.
    within: np.ndarray | None = None  # The examples that a mean is over, if not all.
    bounds: tuple[float, float] = (0, 100)
    lower_is_better: bool = False
    has_interval: bool = True
    has_exact_test: bool = False  # Each score is 0 or 100, and McNemar's test is to check a pair.
    has_exact_ends: bool = False  # The same, and the interval is to cover the binomial one.

    def counted(self, values: np.ndarray) -> np.ndarray:
        """Of one value for each example, those of the examples that the metric is over."""
        return values if self.within is None else values[self.within]

    def statistic(self) -> Statistic:
        """The metric as a function of the examples' weights."""
        return self.summed_by(self.scores) if self.summed_by else mean_of(self.scores, self.within)


@dataclass(frozen=True)
class Grading:
    """The metrics of one kind of answer. Rates are in percent."""

    name: str
    metrics: Callable[[Run], dict[str, Metric]]
    compared: tuple[str, ...]  # What two runs are compared on by default, the headline first.
    shown: tuple[str, ...]  # What `eval` prints,
    legend: str  # and the sentence that it prints below them.

    @property
    def headline(self) -> str:
        return self.compared[0]


def detail(flags: np.ndarray, within: np.ndarray | None = None) -> Metric:
    """A rate that is reported without an interval."""
    return Metric(100.0 * flags, within=within, has_interval=False)


def slices(run: Run) -> Iterator[tuple[str, np.ndarray]]:
    """The name and the rows of each part of the test set that is also scored alone."""
    records = run.records
    for flag in ("year", "visible", "seen"):
        if flag in records:
            yield flag, records[flag].to_numpy(bool)
            yield f"not_{flag}", ~records[flag].to_numpy(bool)
    if "apostrophe" in records and records["apostrophe"].any():
        yield "not_apostrophe", ~records["apostrophe"].to_numpy(bool)
    for flag in ("leaked", "near_duplicate"):
        if flag in records:
            yield f"not_{flag}", ~records[flag].to_numpy(bool)


def counts_of(run: Run) -> dict[str, int]:
    """Count the examples: in all, in each slice, and with each fault of a reply."""
    records = run.records
    counts = {"n": len(records)} | {f"n_{name}": int(rows.sum()) for name, rows in slices(run)}
    if "in_passage" in records:
        counts["n_not_in_passage"] = int((~records["in_passage"]).sum())
    return counts | {f"n_{x}": int(records[x].sum()) for x in REPLY_FAULTS if x in records}
