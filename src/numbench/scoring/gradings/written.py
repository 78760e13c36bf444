"""The metrics of written answers, which the task has graded exactly."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from numbench.io.runs import Run
from numbench.scoring.metric import Grading, Metric, detail
from numbench.scoring.statistics import median_of, reach_of

EVERY = "right_in_every_variant"  # Of word problems, the share that is.
_AT_LENGTH = "exact_digits_"


def _metrics(run: Run) -> dict[str, Metric]:
    records = run.records
    correct = records["correct"].to_numpy(bool)
    # A drill has items that are longer than those of training, and are scored apart.
    stretch = records["stretch"].to_numpy(float) if "stretch" in records else None
    usual = None if stretch is None else stretch <= 1
    exact = Metric(100.0 * correct, within=usual, has_exact_test=True, has_exact_ends=True)
    metrics = {"exact": exact}
    if stretch is not None and (stretch == 2).any():
        metrics["exact_longer"] = replace(exact, within=stretch == 2)
    if "log_error" in records:  # Runs that were stored earlier lack it.
        errors = records["log_error"].to_numpy(float)
        metrics["log_error"] = Metric(errors, None, usual, (0, np.inf), lower_is_better=True)
    metrics |= {
        "digits_right": Metric(100 * records["digits_right"].to_numpy(float), within=usual),
        "median_relative_error": Metric(
            100 * records["relative_error"].to_numpy(float),
            partial(median_of, within=usual),
            bounds=(0, np.inf),
            lower_is_better=True,
            has_interval=False,
        ),
    }
    metrics |= faults_of_replies(records, records["read"])
    if "chance" in records:
        metrics["chance"] = detail(records["chance"].to_numpy(float))
    if "digits" in records:
        digits = records["digits"].to_numpy(int)
        reach = partial(reach_of, lengths=digits)
        metrics["reach"] = Metric(1.0 * correct, reach, bounds=(0, digits.max()))
        metrics |= {f"{_AT_LENGTH}{x}": detail(correct, digits == x) for x in np.unique(digits)}
    for column in filter(records.__contains__, ("kind", "part")):
        kinds = records[column].to_numpy(str)
        metrics |= {f"exact_{column}_{x}": detail(correct, kinds == x) for x in np.unique(kinds)}
    return metrics


def faults_of_replies(records: pd.DataFrame, read: pd.Series) -> dict[str, Metric]:
    """The share of replies with each fault. `read` has each one's answer, if it gave any."""
    faults = {
        "unanswered": read.isna(),
        "cut_short": records["cut_short"],
        "echoed": records["echoed"],
        "same_answer": read.isin(read.mode()[:1]),
    }
    return {
        name: replace(detail(flags.to_numpy(bool)), lower_is_better=True)
        for name, flags in faults.items()
    }


def exact_by_length(summary: Mapping[str, Any]) -> dict[int, float]:
    """From a run's summed-up metrics, `exact` at each number of digits that it has."""
    keys = [key for key in summary if key.startswith(_AT_LENGTH)]
    return {int(key.removeprefix(_AT_LENGTH)): summary[key] for key in keys}


WRITTEN = Grading(
    "written",
    _metrics,
    ("exact",),
    ("exact", "chance", "reach", "digits_right", "unanswered"),
    "In percent, with 95% intervals. An answer counts only if it is exactly right. The reach is "
    "the most digits at which 9 answers in 10 are right, there and below.",
)
