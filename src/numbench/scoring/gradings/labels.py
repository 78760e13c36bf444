"""The metrics of a classifier: on the positive class if there is one, or else macro means."""

import numpy as np

from numbench.io.runs import Run
from numbench.scoring.metric import Grading, Metric, class_metric, detail, slices
from numbench.scoring.statistics import class_counts, f1_of, precision_of, recall_of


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
        metrics[f"accuracy_{name}"] = detail(gold == predicted, rows)
        if rows.any():
            metrics[f"f1_{name}"] = Metric(counts & rows[:, np.newaxis], f1_of, has_interval=False)
    return metrics


LABELS = Grading(
    "labels",
    _metrics,
    ("accuracy", "f1"),
    ("accuracy", "f1", "precision", "recall"),
    "In percent, with 95% intervals.",
)
