"""The metrics of answers taken from a passage, whose scores are stored with them."""

from numbench.io.runs import Run
from numbench.scoring.gradings.labels import F1
from numbench.scoring.metric import Grading, Label, Metric, detail_metric, slices

_SCORES = ("f1", "em", "f1_masked", "em_masked")
_METRIC_LABELS = {
    "f1": F1,
    "em": Label("EM", "exact match", "exact match with the answer to a question"),
    "f1_masked": Label("F1 masked"),
    "em_masked": Label("EM masked", "exact match, masked"),
    "em_not_near_duplicate": Label("EM, no near-dup."),
}


def _metrics(run: Run) -> dict[str, Metric]:
    metrics = {name: Metric(100.0 * run.records[name].to_numpy()) for name in _SCORES}
    for name, rows in slices(run):
        metrics |= {
            f"{x}_{name}": detail_metric(run.records[x].to_numpy(), rows) for x in ("em", "f1")
        }
    return metrics


SPANS = Grading(
    name="spans",
    metrics=_metrics,
    labels=_METRIC_LABELS,
    compared=("em", "f1"),
    shown=_SCORES,
    legend="In percent, with 95% intervals.",
)
