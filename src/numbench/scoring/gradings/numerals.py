"""The metrics of ranked guesses at a hidden numeral."""

from dataclasses import replace

import numpy as np

from numbench.io.predictions import RANKS
from numbench.io.runs import Run
from numbench.scoring.gradings.written import faults_of_replies
from numbench.scoring.metric import (
    Grading,
    Label,
    Metric,
    class_metric,
    detail_metric,
    error_metric,
    slices,
)
from numbench.scoring.statistics import class_counts, f1_of, median_of
from numbench.text.numerals import BIN_EDGES, LARGE

# hit@1 without the 39 of `&#39;`. In a corpus that has that entity, it decides in place of hit@1.
WITHOUT_ENTITY = "hit@1_not_apostrophe"

_METRIC_LABELS = {
    "hit@1": Label(words="exact guesses", meaning="exact guesses: the first is the answer"),
    "hit@3": Label(meaning="the answer is among the first 3 guesses"),
    "hit@10": Label(meaning="the answer is among the first 10 guesses"),
    WITHOUT_ENTITY: Label(words="exact guesses without &#39;"),
    "hit@1_not_near_duplicate": Label("hit@1, no near-dup."),
    "mdae": Label("MdAE", "median error", "the median absolute error"),
    "mdape": Label("MdAPE", "median error in percent", "the median error in percent of the answer"),
    "lmae": Label(words="log error", meaning="the mean log error: 1 is a factor of ten"),
    "lmae_large": Label(
        words="log error on large numerals",
        meaning=f"the mean log error where the answer is {LARGE:,} or more",
    ),
    "off_by_2": Label(
        words="gross errors", meaning="guesses whose length is wrong by two digits or more"
    ),
    "magnitude_accuracy": Label("magn. accuracy"),
    "magnitude_f1": Label("magn. F1"),
    "out_of_vocabulary": Label("out of vocab."),
}
_POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(1, 309)])


def count_digits(values: np.ndarray) -> np.ndarray:
    """Count the digits of each integer part: one below 1, and infinitely many for NaN."""
    counts = np.searchsorted(_POWERS_OF_TEN, np.abs(values), side="right") + 1
    return np.where(np.isnan(values), np.inf, counts)


def log_errors(gold: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Return each guess's distance from its answer, in log10(1 + x).

    A missing guess costs as much as the farthest of the test set's answers would have.
    """
    truth, guess = (np.sign(values) * np.log10(1 + np.abs(values)) for values in (gold, first))
    worst = np.maximum(truth - min(truth.min(), 0), truth.max() - truth)
    return np.where(np.isnan(first), worst, np.abs(truth - guess))


def hits_by_rank(run: Run) -> np.ndarray:
    """Return, for each example and each k, whether the answer is among the first k guesses."""
    ranked = run.records.reindex(columns=[f"pred_{x + 1}" for x in range(RANKS)]).to_numpy(float)
    return (ranked == run.records["gold"].to_numpy(float)[:, None]).cumsum(axis=1) > 0


def _metrics(run: Run) -> dict[str, Metric]:
    records = run.records
    gold, first = records["gold"].to_numpy(float), records["pred_1"].to_numpy(float)
    hits = hits_by_rank(run)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        errors = np.where(np.isnan(first), np.inf, np.abs(first - gold))
        percentages = np.where(errors == 0, 0.0, 100 * (errors / np.abs(gold)))
    digits_off = np.abs(count_digits(first) - count_digits(gold))
    true_bin, guessed_bin = (np.searchsorted(BIN_EDGES, np.abs(x), "right") for x in (gold, first))
    guessed_bin[np.isnan(first)] = -1
    bins = sorted({*true_bin, *guessed_bin} - {-1})
    log_error = error_metric(log_errors(gold, first))
    metrics = {
        **{f"hit@{rank}": Metric(100.0 * hits[:, rank - 1]) for rank in (1, 3, 10)},
        "mdae": replace(log_error, scores=errors, summed_by=median_of),
        "mdape": replace(log_error, scores=percentages, summed_by=median_of),
        "lmae": log_error,
        **{
            f"off_by_{x}": Metric(100.0 * (digits_off >= x), lower_is_better=True)
            for x in (2, 3, 4)
        },
        "magnitude_accuracy": Metric(100.0 * (true_bin == guessed_bin)),
        "magnitude_f1": class_metric(class_counts(true_bin, guessed_bin, bins), f1_of),
        "lmae_large": replace(log_error, within=np.abs(gold) >= LARGE, has_interval=False),
        "unanswered": replace(detail_metric(np.isnan(first)), lower_is_better=True),
        **{f"hit@1_{name}": detail_metric(hits[:, 0], rows) for name, rows in slices(run)},
    }
    if "proposed" in records:
        metrics["proposed"] = detail_metric(records["proposed"].to_numpy(bool))
    if "echoed" in records:
        metrics |= faults_of_replies(records, records["pred_1"])
    if WITHOUT_ENTITY in metrics:
        metrics["hit@1_from_apostrophe"] = detail_metric(
            hits[:, 0] & records["apostrophe"].to_numpy(bool)
        )
    return metrics


NUMERALS = Grading(
    name="numerals",
    metrics=_metrics,
    labels=_METRIC_LABELS,
    compared=("hit@1", "lmae"),
    shown=("hit@1", "hit@3", "hit@10", "lmae"),
    legend="Hits are in percent, with 95% intervals. lmae is the mean error in log10(1 + x).",
)
