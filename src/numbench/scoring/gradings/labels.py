"""The metrics of a classifier: on the positive class if there is one, or else macro means."""

import numpy as np

from numbench.io.runs import Run
from numbench.scoring.metric import Grading, Label, Metric, class_metric, detail_metric, slices
from numbench.scoring.statistics import class_counts, f1_of, precision_of, recall_of

F1 = Label("F1", "F1", "the harmonic mean of precision and recall")
_METRIC_LABELS = {
    "f1": F1,
    "f1_not_leaked": Label("F1 unleaked"),
    "accuracy_not_near_duplicate": Label("accuracy, no near-dup."),
}


def _metrics(run: Run) -> dict[str, Metric]:
    gold, predicted = (run.records[x].to_numpy(object, na_value="") for x in ("gold", "pred"))
    classes = [run.positive] if run.positive else sorted({*gold, *predicted} - {""})
    counts = class_counts(gold, predicted, classes)
    metrics = {
        "accuracy": Metric(100.0 * (gold == predicted), has_exact_test=True),
        "f1": class_metric(counts, f1_of),
        "recall": class_metric(counts, recall_of),
        "precision": class_metric(counts, precision_of),
    }
    for name, rows in slices(run):
        metrics[f"accuracy_{name}"] = detail_metric(gold == predicted, rows)
        if rows.any():
            metrics[f"f1_{name}"] = Metric(counts & rows[:, np.newaxis], f1_of, has_interval=False)
    return metrics


LABELS = Grading(
    name="labels",
    metrics=_metrics,
    labels=_METRIC_LABELS,
    compared=("accuracy", "f1"),
    shown=("accuracy", "f1", "precision", "recall"),
    legend="In percent, with 95% intervals.",
)
