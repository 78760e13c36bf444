"""The metrics of linear probes: how often each reads the right thing from its best layer."""

from numbench.io.runs import Run
from numbench.scoring.metric import Grading, Label, Metric, detail_metric, error_metric

SIZE_ERROR = "log_error_size"


def _metrics(run: Run) -> dict[str, Metric]:
    records = run.records
    correct, is_beyond = records["correct"].to_numpy(bool), records["is_beyond"].to_numpy(bool)
    places, metrics = records["place"].to_numpy(), {}
    for probe in records["probe"].unique():
        rows = (records["probe"] == probe).to_numpy(bool)
        tested, count = rows & ~is_beyond, places[rows].max() + 1
        # The digits of one number are not independent, as McNemar's test would have them.
        metrics[probe] = Metric(100.0 * correct, within=tested, has_exact_test=count == 1)
        metrics[f"{probe}_beyond"] = Metric(100.0 * correct, within=rows & is_beyond)
        for place in range(count if count > 1 else 0):
            in_place = tested & (places == place)
            metrics[f"{probe}_place_{place + 1}"] = detail_metric(correct, in_place)
        if probe == "size":
            metrics[SIZE_ERROR] = error_metric(records["error"].to_numpy(float), tested)
    return metrics


PROBES = Grading(
    name="probes",
    metrics=_metrics,
    labels={
        "larger": Label(words="pairs whose larger number is read"),
        "size": Label(words="sizes that are read within a tenth"),
        SIZE_ERROR: Label("log error of size", "log error of the size that is read"),
    },
    compared=("larger", "size"),
    shown=("size", "digits", "larger", "sum"),
    legend="In percent, with 95% intervals.",
)
