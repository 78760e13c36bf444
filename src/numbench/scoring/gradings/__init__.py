"""The metrics of each kind of answer: one file each."""

from numbench.io.errors import UserError
from numbench.io.runs import Run
from numbench.scoring.gradings.labels import LABELS
from numbench.scoring.gradings.numerals import NUMERALS
from numbench.scoring.gradings.probes import PROBES
from numbench.scoring.gradings.spans import SPANS
from numbench.scoring.gradings.written import WRITTEN
from numbench.scoring.metric import Grading, Label, Metric

GRADINGS = {grading.name: grading for grading in (NUMERALS, LABELS, SPANS, WRITTEN, PROBES)}
METRIC_LABELS = {
    **{key: label for grading in GRADINGS.values() for key, label in grading.labels.items()},
    "answers_changed": Label(words="answers changed"),  # The audit's measure, which has no grading.
}


def grading_of(run: Run) -> Grading:
    """Return the grading that a run was stored with."""
    if run.grading not in GRADINGS:
        raise UserError(f"a run of {run.task} was written by a newer numbench. Upgrade to read it.")
    return GRADINGS[run.grading]


def metrics_of(run: Run) -> dict[str, Metric]:
    """Return every metric of a run, by key."""
    return grading_of(run).metrics(run)


def label_of(key: str) -> Label:
    """Return a metric's heading, words and meaning. A name that it lacks comes from its key."""
    label = METRIC_LABELS.get(key, Label())
    return Label(
        heading=label.heading or key.removeprefix("hit@1_").replace("_", " "),
        words=label.words or key,
        meaning=label.meaning,
    )
