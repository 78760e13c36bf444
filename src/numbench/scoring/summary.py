"""Summarise runs on one test set as flat records of metrics, one record for each model."""

import math
from collections.abc import Mapping

import numpy as np

from numbench.io.errors import UserError
from numbench.io.runs import Run, Runs
from numbench.scoring.bootstrap import evaluate_on_all_rows
from numbench.scoring.gradings import metrics_of
from numbench.scoring.metric import counts_of
from numbench.scoring.scores import Score, binomial_interval, score_metrics

Summary = dict[str, float | None]


def summarise(models: Mapping[str, Runs]) -> dict[str, Summary]:
    """Sum up each model's metrics over its seeds, with intervals from the same resamples."""
    models = align_by_id(models)
    groups = groups_of(models)
    metrics = {name: list(map(metrics_of, runs)) for name, runs in models.items()}
    with_intervals = {
        (name, key): [seed[key] for seed in seeds]
        for name, seeds in metrics.items()
        for key, metric in seeds[0].items()
        if metric.has_interval
    }
    scores = score_metrics(groups, with_intervals)
    summaries = {}
    for name, seeds in metrics.items():
        summary: Summary = {**counts_of(models[name][0]), "seeds": len(seeds)}
        for key, metric in seeds[0].items():
            values = evaluate_on_all_rows([seed[key].statistic() for seed in seeds], len(groups))
            summary[key] = round_for_json(values.mean())
            if metric.has_interval:
                summary |= uncertainty(key, scores[name, key])
        summaries[name] = summary
    return summaries


def uncertainty(name: str, score: Score) -> Summary:
    """Return a metric's `_low` and `_high` keys and, with several seeds, its `_sd`."""
    low, high = score.interval()
    if score.metric.has_exact_ends:
        least, most = binomial_interval(score.value / 100, len(score.weights))
        low, high = min(low, 100 * least), max(high, 100 * most)
    record = {f"{name}_low": round_for_json(low), f"{name}_high": round_for_json(high)}
    if len(score.estimate.seeds) > 1:
        spread = score.estimate.spread
        record[f"{name}_sd"] = None if spread is None else round_for_json(spread)
    return record


def as_single_guess(summary: Summary) -> Summary:
    """Blank hit@3 and hit@10 for the `median` baseline, whose later ranks mean nothing."""
    return {
        key: None if key.startswith(("hit@3", "hit@10")) else value
        for key, value in summary.items()
    }


def align_by_id(models: Mapping[str, Runs]) -> dict[str, Runs]:
    """Put the runs' records in the order of their ids. Runs of other test sets are refused."""
    ordered = {
        name: [
            run.with_records(run.records.sort_values("id", kind="stable", ignore_index=True))
            for run in runs
        ]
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


def groups_of(aligned: Mapping[str, Runs]) -> np.ndarray:
    """Return the group of each example, which the bootstrap resamples."""
    return next(iter(aligned.values()))[0].records["group"].to_numpy(str)


def on_shared_examples(models: Mapping[str, Runs]) -> dict[str, Runs]:
    """Cut the runs to the examples that all of them have."""
    shared = set.intersection(*(set(runs[0].records["id"]) for runs in models.values()))
    return {
        name: [run.with_records(run.records[run.records["id"].isin(shared)]) for run in runs]
        for name, runs in models.items()
    }


def round_for_json(value: float) -> float | None:
    """Round to six digits, so that a sum's last bits never show. Infinity becomes null."""
    if not math.isfinite(value):
        return None
    # First to twelve, or the last bit would decide a tie such as 12.56875.
    return float(f"{float(f'{value:.12g}'):.6g}")


def _mismatch(first: Run, second: Run) -> str | None:
    """Return why two runs are not of the same test set, or None if they are."""
    if first.grading != second.grading:
        return f"one has {first.grading} and the other {second.grading} as answers"
    one, other = first.records, second.records
    if len(one) != len(other):
        return f"they have {len(one):,} and {len(other):,} examples"
    for column, what in (("id", "ids"), ("gold", "answers")):
        if column in one and (count := int((one[column] != other[column]).sum())):
            return f"{count:,} of their {what} differ"
    return None
