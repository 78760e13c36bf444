"""The metrics of generated answers, which the task has graded as exactly right or wrong."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from numbench.io.runs import Run
from numbench.scoring.metric import (
    Grading,
    Label,
    Metric,
    detail_metric,
    error_metric,
    of_trained_lengths,
    of_twice_the_length,
)
from numbench.scoring.scale_slips import OFF_BY_SCALE, find_scale_slips
from numbench.scoring.slices import slice_metrics
from numbench.scoring.statistics import median_of, reach_of

EVERY = "right_in_every_variant"  # The share of word problems solved in all their variants.
SLIPS = ("wrong_sign", "wrong_scale")  # The shares of answers that are right but for that.
_AT_LENGTH = "exact_digits_"
_METRIC_LABELS = {
    "exact": Label(words="exact answers"),
    "exact_longer": Label(words="exact answers at twice the length"),
    "log_error": Label(words="log error"),
    "median_relative_error": Label(words="median relative error"),
    "wrong_sign": Label(words="answers that are right but for their sign"),
    "wrong_scale": Label(words="answers that are right but for their scale"),
}


def _metrics(run: Run) -> dict[str, Metric]:
    records = run.records
    correct = records["correct"].to_numpy(bool)
    usual = of_trained_lengths(run)
    counted = np.ones(len(records), bool) if usual is None else usual
    exact = Metric(100.0 * correct, within=usual, has_exact_test=True, has_exact_ends=True)
    metrics = {"exact": exact}
    if (twice := of_twice_the_length(run)) is not None:
        metrics["exact_longer"] = replace(exact, within=twice)
    if "log_error" in records:  # Runs that were stored earlier lack it.
        metrics["log_error"] = error_metric(records["log_error"].to_numpy(float), usual)
    metrics |= {
        "digits_right": Metric(100 * records["digits_right"].to_numpy(float), within=usual),
        "median_relative_error": replace(
            error_metric(100 * records["relative_error"].to_numpy(float)),
            summed_by=partial(median_of, within=usual),
            has_interval=False,
        ),
        OFF_BY_SCALE: detail_metric(find_scale_slips(records), counted & ~correct),
    }
    metrics |= faults_of_replies(records, records["read"], usual)
    metrics |= {
        slip: replace(exact, scores=100.0 * records[slip].to_numpy(bool), lower_is_better=True)
        for slip in SLIPS
        if slip in records
    }
    if "chance" in records:
        metrics["chance"] = detail_metric(records["chance"].to_numpy(float), usual)
    if "digits" in records:
        digits = records["digits"].to_numpy(int)
        reach = partial(reach_of, lengths=digits)
        metrics["reach"] = Metric(1.0 * correct, reach, bounds=(0, digits.max()), is_rate=False)
        metrics |= {
            key_of_length(x): detail_metric(correct, digits == x) for x in np.unique(digits)
        }
        metrics |= slice_metrics(records, counted)
        metrics |= _by_length_and_kind(records)
    for column in ("kind", "part"):
        if column not in records:
            continue
        kinds = records[column].to_numpy(str)
        for kind in np.unique(kinds):
            metrics[f"exact_{column}_{kind}"] = detail_metric(correct, counted & (kinds == kind))
    return metrics


def _by_length_and_kind(records: pd.DataFrame) -> dict[str, Metric]:
    if "kind" not in records or records["kind"].nunique() < 2:
        return {}
    correct = records["correct"].to_numpy(bool)
    digits, kinds = records["digits"].to_numpy(int), records["kind"].to_numpy(str)
    return {
        key_of_length(length, kind): detail_metric(correct, (digits == length) & (kinds == kind))
        for length, kind in sorted({*zip(digits.tolist(), kinds.tolist(), strict=True)})
    }


def key_of_length(digits: int, kind: str = "") -> str:
    """Name the metric of the exact answers at one length, on one kind of item or on all."""
    return f"exact_at_{digits}_{kind}" if kind else f"{_AT_LENGTH}{digits}"


def kinds_by_length(summary: Mapping[str, Any]) -> list[str]:
    """List the kinds of item that a run's summary scores at each length."""
    keys = (key.split("_", 3) for key in summary if key.startswith("exact_at_"))
    return list(dict.fromkeys(parts[3] for parts in keys))


def faults_of_replies(
    records: pd.DataFrame, read: pd.Series, within: np.ndarray | None = None
) -> dict[str, Metric]:
    """Return the share of replies with each fault. `read` holds each reply's answer, if any."""
    commonest = (read if within is None else read[within]).mode()[:1]
    faults = {
        "unanswered": read.isna(),
        "cut_short": records["cut_short"],
        "echoed": records["echoed"],
        "same_answer": read.isin(commonest),
    }
    return {
        name: replace(detail_metric(flags.to_numpy(bool), within), lower_is_better=True)
        for name, flags in faults.items()
    }


def exact_by_length(summary: Mapping[str, Any]) -> dict[int, float]:
    """Return `exact` by number of digits, from a run's summary."""
    keys = [key for key in summary if key.startswith(_AT_LENGTH)]
    return {int(key.removeprefix(_AT_LENGTH)): summary[key] for key in keys}


WRITTEN = Grading(
    name="written",
    metrics=_metrics,
    labels=_METRIC_LABELS,
    compared=("exact",),
    shown=("exact", "chance", "reach", "digits_right", *SLIPS, "unanswered"),
    legend="In percent, with 95% intervals. An answer counts only if it is exactly right. "
    "The reach is the most digits at which 9 answers in 10 are right, there and below.",
)
