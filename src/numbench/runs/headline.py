"""A cell's headline figures: the few that DVC shows and compares. metrics/ has all of them."""

from numbench.io.records import Metrics
from numbench.runs.cell import Cell
from numbench.runs.training_record import validation_score
from numbench.scoring.gradings import GRADINGS

# Those that `numbench compare` tests, and a decoder's score beyond the trained lengths.
_KEYS = (*(key for grading in GRADINGS.values() for key in grading.compared), "exact_longer")


def headline_of(cell: Cell, metrics: Metrics) -> dict[str, float]:
    """Pick a cell's headline figures, to four digits, and add its score on validation."""
    figures = {key: metrics.get(key) for key in _KEYS} | {"validation": validation_score(cell)}
    return {key: float(f"{value:.4g}") for key, value in figures.items() if value is not None}
