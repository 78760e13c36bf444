"""What is measured on one seed's predictions, for each kind of task. Rates are in percent."""

from collections.abc import Iterator
from typing import get_args

import numpy as np
import pandas as pd

from numbench.io.predictions import REPLY_FAULTS
from numbench.scoring.statistics import (
    Measure,
    Statistic,
    class_score,
    mean_of,
    median_of,
    rate_of,
)
from numbench.text.magnitudes import BIN_EDGES, LARGE

# These get intervals, and the first is the one that a comparison is about unless told otherwise.
HEADLINE_METRICS = {
    "numerals": (
        *("hit@1", "hit@3", "hit@10", "mdae", "mdape", "lmae"),
        *("off_by_2", "off_by_3", "off_by_4", "magnitude_accuracy", "magnitude_f1"),
    ),
    "labels": ("accuracy", "f1", "precision", "recall"),
    "questions": ("f1", "em", "f1_masked", "em_masked"),
}
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(1, 309)])


def task_of(run: pd.DataFrame) -> str:
    """Tell from its columns whether a run predicts numerals, labels or answers to questions."""
    return "numerals" if "pred_1" in run else "labels" if "pred" in run else "questions"


def is_error(metric: str) -> bool:
    """Whether lower is better."""
    return metric.startswith(("mdae", "mdape", "lmae", "off_by"))


def statistics_of(run: pd.DataFrame, positive: str | None = None) -> dict[str, Statistic]:
    """Every metric of a run. Labels are scored on the `positive` class, or by macro means."""
    if task_of(run) == "numerals":
        return _numerals(run)
    if task_of(run) == "labels":
        return _labels(run, positive)
    statistics = {name: rate_of(run[name].to_numpy()) for name in HEADLINE_METRICS["questions"]}
    for name, rows in _slices(run):
        statistics |= {f"{x}_{name}": rate_of(run[x].to_numpy(), rows) for x in ("em", "f1")}
    return statistics


def counts_of(run: pd.DataFrame) -> dict[str, int]:
    """The number of examples, in all, in each slice and with each fault of a reply."""
    counts = {"n": len(run)} | {f"n_{name}": int(rows.sum()) for name, rows in _slices(run)}
    if "in_passage" in run:
        counts["n_not_in_passage"] = int((~run["in_passage"]).sum())
    return counts | {f"n_{fault}": int(run[fault].sum()) for fault in REPLY_FAULTS if fault in run}


def count_digits(values: np.ndarray) -> np.ndarray:
    """Count the digits of each integer part: one below 1, and infinitely many for NaN."""
    counts = np.searchsorted(_POWERS_OF_TEN, np.abs(values), side="right") + 1
    return np.where(np.isnan(values), np.inf, counts)


def log_errors(gold: np.ndarray, first: np.ndarray) -> np.ndarray:
    """The distance of each guess from its answer, in log10(1 + x).

    No guess costs as much as the farthest of the test set's answers would have.
    """
    truth, guess = (np.sign(values) * np.log10(1 + np.abs(values)) for values in (gold, first))
    worst = np.maximum(truth - min(truth.min(), 0), truth.max() - truth)
    return np.where(np.isnan(first), worst, np.abs(truth - guess))


def _slices(run: pd.DataFrame) -> Iterator[tuple[str, np.ndarray]]:
    """The name and the rows of each part of the test set that is also scored alone."""
    for flag in ("year", "visible", "seen"):
        if flag in run:
            yield flag, run[flag].to_numpy(bool)
            yield f"not_{flag}", ~run[flag].to_numpy(bool)
    if "apostrophe" in run and run["apostrophe"].any():
        yield "not_apostrophe", ~run["apostrophe"].to_numpy(bool)
    for flag in ("leaked", "near_duplicate"):
        if flag in run:
            yield f"not_{flag}", ~run[flag].to_numpy(bool)


def _numerals(run: pd.DataFrame) -> dict[str, Statistic]:
    """The metrics of ranked numerals."""
    gold, first = run["gold"].to_numpy(float), run["pred_1"].to_numpy(float)
    ranked = run.reindex(columns=[f"pred_{rank}" for rank in range(1, 11)]).to_numpy(float)
    hits = (ranked == gold[:, None]).cumsum(axis=1) > 0
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        errors = np.where(np.isnan(first), np.inf, np.abs(first - gold))
        percentages = np.where(errors == 0, 0.0, 100 * (errors / np.abs(gold)))
    digits_off, logs = np.abs(count_digits(first) - count_digits(gold)), log_errors(gold, first)
    true_bin, its_bin = (
        np.searchsorted(BIN_EDGES, np.abs(values), "right") for values in (gold, first)
    )
    its_bin[np.isnan(first)] = -1
    bins = sorted({*true_bin, *its_bin} - {-1})
    statistics = {
        **{f"hit@{rank}": rate_of(hits[:, rank - 1]) for rank in (1, 3, 10)},
        "mdae": median_of(errors),
        "mdape": median_of(percentages),
        "lmae": mean_of(logs),
        **{f"off_by_{count}": rate_of(digits_off >= count) for count in (2, 3, 4)},
        "magnitude_accuracy": rate_of(true_bin == its_bin),
        "magnitude_f1": class_score("f1", true_bin, its_bin, bins),
        "lmae_large": mean_of(logs, np.abs(gold) >= LARGE),
        "unanswered": rate_of(np.isnan(first)),
        **{f"hit@1_{name}": rate_of(hits[:, 0], rows) for name, rows in _slices(run)},
    }
    if "proposed" in run:
        statistics["proposed"] = rate_of(run["proposed"].to_numpy(bool))
    if "hit@1_not_apostrophe" in statistics:
        statistics["hit@1_from_apostrophe"] = rate_of(hits[:, 0] & run["apostrophe"].to_numpy(bool))
    return statistics


def _labels(run: pd.DataFrame, positive: str | None) -> dict[str, Statistic]:
    """The metrics of a classifier."""
    gold, predicted = (run[name].to_numpy(object, na_value="") for name in ("gold", "pred"))
    classes: list[object] = [positive] if positive else sorted({*gold, *predicted} - {""})
    statistics = {"accuracy": rate_of(gold == predicted)} | {
        measure: class_score(measure, gold, predicted, classes)
        for measure in reversed(get_args(Measure))
    }
    for name, rows in _slices(run):
        statistics[f"accuracy_{name}"] = rate_of(gold == predicted, rows)
        if rows.any():
            truth, guess = (np.where(rows, labels, "") for labels in (gold, predicted))
            statistics[f"f1_{name}"] = class_score("f1", truth, guess, classes)
    return statistics
