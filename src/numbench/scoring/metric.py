"""A metric, and the grading that gives a kind of answer its metrics."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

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
    is_rate: bool = True  # It is in percent, and its differences are in points.
    lower_is_better: bool = False
    has_interval: bool = True
    has_exact_test: bool = False  # Scores are 0 or 100, and a pair must pass McNemar's test too.
    has_exact_ends: bool = False  # Scores are 0 or 100, and the interval covers the binomial one.
    # For a metric that is no mean, such as F1: per-example scores whose mean is about as sensitive
    # to one example as the metric is, and the cost of a miss on that scale.
    like_a_mean_of: tuple[np.ndarray, float] | None = None

    def counted(self, values: np.ndarray) -> np.ndarray:
        """Select, from one value per example, the values of the examples that the metric covers."""
        return values if self.within is None else values[self.within]

    def statistic(self) -> Statistic:
        """Return the metric as a function of the examples' weights."""
        return self.summed_by(self.scores) if self.summed_by else mean_of(self.scores, self.within)

    def per_example(self) -> np.ndarray:
        """Return the scores whose mean is, or approximates, the metric. A median gives zeros."""
        if self.like_a_mean_of:
            return self.like_a_mean_of[0]
        return np.zeros(len(self.scores)) if self.summed_by else self.scores

    def cost_of_a_miss(self) -> float:
        """Return the gap between a right and a wrong answer's scores, or the median error."""
        if self.like_a_mean_of:
            return self.like_a_mean_of[1]
        if np.isfinite(self.bounds[1]):
            return self.bounds[1] - self.bounds[0]
        errors = self.scores[np.isfinite(self.scores) & (self.scores > 0)]
        return float(np.median(errors)) if len(errors) else 1.0


class Label(NamedTuple):
    """How a report names a metric. `label_of` derives a missing heading or words from the key."""

    heading: str = ""  # Above a column: "MdAE".
    words: str = ""  # In a sentence: "median error".
    meaning: str = ""  # In the glossary, if it needs explaining: "the median absolute error".


@dataclass(frozen=True)
class Grading:
    """The metrics of one kind of answer. Rates are in percent."""

    name: str
    metrics: Callable[[Run], dict[str, Metric]]
    labels: Mapping[str, Label]  # By key. A metric whose key reads well needs none.
    compared: tuple[str, ...]  # The metrics that `compare` tests by default, the headline first.
    shown: tuple[str, ...]  # The metrics that `eval` prints.
    legend: str  # The sentence that `eval` prints below them.

    @property
    def headline(self) -> str:
        return self.compared[0]


def detail_metric(flags: np.ndarray, within: np.ndarray | None = None) -> Metric:
    """Build a rate that is reported without an interval."""
    return Metric(100.0 * flags, within=within, has_interval=False)


def error_metric(errors: np.ndarray, within: np.ndarray | None = None) -> Metric:
    """Build the mean of an error that has no upper bound."""
    return Metric(errors, within=within, bounds=(0, np.inf), is_rate=False, lower_is_better=True)


def class_metric(counts: np.ndarray, summed_by: Callable[[np.ndarray], Statistic]) -> Metric:
    """Build precision, recall or F1 from `class_counts`. A miss in a rare class costs more."""
    _, is_gold, is_predicted = np.split(counts, 3, axis=1)
    miss = 100 * len(counts) / max(int(is_gold.sum()), 1)
    is_right = (is_gold == is_predicted).all(axis=1)
    return Metric(counts, summed_by, like_a_mean_of=(miss * is_right, miss))


def slices(run: Run) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name and the rows of each subset of the test set that is also scored alone."""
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


def of_trained_lengths(run: Run) -> np.ndarray | None:
    """Select the rows whose numbers are no longer than in training, if the run records that.

    The headline of such a run is scored on these rows alone.
    """
    return run.records["stretch"].to_numpy(float) <= 1 if "stretch" in run.records else None


def of_twice_the_length(run: Run) -> np.ndarray | None:
    """Select the rows whose numbers are twice the longest trained length, if there are any."""
    if "stretch" in run.records and (rows := run.records["stretch"].to_numpy(float) == 2).any():
        return rows
    return None


def counts_of(run: Run) -> dict[str, int]:
    """Count a run's examples: behind the headline, in each slice, and with each reply fault."""
    records = run.records
    counts = {"n": len(records)} | {f"n_{name}": int(rows.sum()) for name, rows in slices(run)}
    if (trained := of_trained_lengths(run)) is not None:
        counts |= {"n": int(trained.sum()), "n_asked": len(records)}
        if "digits" in records:
            counts["digits_trained"] = round((records["digits"] / records["stretch"]).max())
    if (twice := of_twice_the_length(run)) is not None:
        counts["n_longer"] = int(twice.sum())
    if "in_passage" in records:
        counts["n_not_in_passage"] = int((~records["in_passage"]).sum())
    return counts | {f"n_{x}": int(records[x].sum()) for x in REPLY_FAULTS if x in records}
