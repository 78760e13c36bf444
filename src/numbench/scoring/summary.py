"""The flat record of metrics for each of several models on one test set."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from numbench.io.errors import UserError
from numbench.scoring.bootstrap import Estimate, bootstrap, evaluate_on_all_rows
from numbench.scoring.metrics import HEADLINE_METRICS, counts_of, statistics_of, task_of

Metrics = dict[str, float | None]
_UNBOUNDED = ("mdae", "mdape", "lmae")


def summarise(
    models: Mapping[str, list[pd.DataFrame]], positive: str | None = None
) -> dict[str, Metrics]:
    """The metrics and intervals of each model, from its predictions at each seed."""
    models = align_by_id(models)
    rows = next(iter(models.values()))[0]
    statistics = {
        name: [statistics_of(run, positive) for run in runs] for name, runs in models.items()
    }
    headlines = {
        (name, metric): [seed[metric] for seed in seeds]
        for name, seeds in statistics.items()
        for metric in HEADLINE_METRICS[task_of(rows)]
    }
    estimates = bootstrap(rows["group"].to_numpy(str), headlines)
    summaries = {}
    for name, seeds in statistics.items():
        summary: Metrics = {**counts_of(models[name][0]), "seeds": len(seeds)}
        for metric in seeds[0]:
            summary[metric] = round_for_json(
                evaluate_on_all_rows([seed[metric] for seed in seeds], len(rows)).mean()
            )
            if (name, metric) in estimates:
                summary |= _uncertainty(metric, estimates[name, metric])
        summaries[name] = summary
    return summaries


def as_single_guess(metrics: Metrics) -> Metrics:
    """The metrics of the `median` baseline, whose ranks after the first mean nothing."""
    return {
        key: None if key.startswith(("hit@3", "hit@10")) else value
        for key, value in metrics.items()
    }


def align_by_id(models: Mapping[str, list[pd.DataFrame]]) -> dict[str, list[pd.DataFrame]]:
    """The same tables in the order of their ids, if they are all of one test set."""
    ordered = {
        name: [run.sort_values("id", kind="stable", ignore_index=True) for run in runs]
        for name, runs in models.items()
    }
    first_name, (first, *_) = next(iter(ordered.items()))
    for name, runs in ordered.items():
        for run in runs:
            if reason := _mismatch(first, run):
                raise UserError(
                    f"{first_name} and {name} are not of the same test set: {reason}. "
                    "Predict the same examples with both."
                )
    return ordered


def on_shared_examples(
    models: Mapping[str, list[pd.DataFrame]],
) -> dict[str, list[pd.DataFrame]]:
    """The same tables, each cut to the examples that all of them have."""
    shared = set.intersection(*(set(runs[0]["id"]) for runs in models.values()))
    return {name: [run[run["id"].isin(shared)] for run in runs] for name, runs in models.items()}


def round_for_json(value: float) -> float | None:
    """Round to six digits, so that a sum's last bits never show. Infinity becomes null."""
    return float(f"{value:.6g}") if math.isfinite(value) else None


def _mismatch(first: pd.DataFrame, second: pd.DataFrame) -> str | None:
    if task_of(first) != task_of(second):
        return f"one has {task_of(first)} and the other {task_of(second)}"
    if len(first) != len(second):
        return f"they have {len(first):,} and {len(second):,} examples"
    for column, what in (("id", "ids"), ("gold", "answers")):
        if column in first and (count := int((first[column] != second[column]).sum())):
            return f"{count:,} of their {what} differ"
    return None


def _uncertainty(metric: str, estimate: Estimate) -> Metrics:
    low, high = np.clip(estimate.interval(), 0, None if metric in _UNBOUNDED else 100)
    record = {f"{metric}_low": round_for_json(low), f"{metric}_high": round_for_json(high)}
    if len(estimate.seeds) > 1:
        record[f"{metric}_sd"] = (
            None if estimate.spread is None else round_for_json(estimate.spread)
        )
    return record
