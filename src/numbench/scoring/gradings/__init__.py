"""The metrics of each kind of answer: one file each."""

from numbench.io.errors import UserError
from numbench.io.runs import Run
from numbench.scoring.gradings.labels import LABELS
from numbench.scoring.gradings.numerals import NUMERALS
from numbench.scoring.gradings.spans import SPANS
from numbench.scoring.gradings.written import WRITTEN
from numbench.scoring.metric import Grading, Metric

GRADINGS = {grading.name: grading for grading in (NUMERALS, LABELS, SPANS, WRITTEN)}


def grading_of(run: Run) -> Grading:
    if run.grading not in GRADINGS:
        raise UserError(f"a run of {run.task} was written by a newer numbench. Upgrade to read it.")
    return GRADINGS[run.grading]


def metrics_of(run: Run) -> dict[str, Metric]:
    """Every metric of a run, by name."""
    return grading_of(run).metrics(run)
