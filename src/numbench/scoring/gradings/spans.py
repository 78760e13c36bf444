"""The metrics of answers taken from a passage, whose scores are stored with them."""

from numbench.io.runs import Run
from numbench.scoring.metric import Grading, Metric, detail, slices

_SCORES = ("f1", "em", "f1_masked", "em_masked")


def _metrics(run: Run) -> dict[str, Metric]:
    metrics = {name: Metric(100.0 * run.records[name].to_numpy()) for name in _SCORES}
    for name, rows in slices(run):
        metrics |= {f"{x}_{name}": detail(run.records[x].to_numpy(), rows) for x in ("em", "f1")}
    return metrics


SPANS = Grading("spans", _metrics, ("em", "f1"), _SCORES, "In percent, with 95% intervals.")
