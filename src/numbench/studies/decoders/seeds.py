"""Each seed's own score, beside the mean that the other metrics give."""

from numbench.io.records import Metrics
from numbench.io.runs import read_runs
from numbench.runs.cell import Cell
from numbench.scoring.gradings import metrics_of
from numbench.scoring.summary import round_for_json

_RATES = ("exact", "exact_longer", "hit@1")


def key_of_seed(metric: str, seed: int) -> str:
    """Name one seed's score among a cell's metrics."""
    return f"{metric}_seed_{seed}"


def score_each_seed(cell: Cell) -> Metrics:
    """Return the headline rates of each of a cell's seeds."""
    return {
        key_of_seed(key, seed): round_for_json(metric.counted(metric.scores).mean())
        for seed, run in zip(cell.seeds, read_runs(cell.files), strict=True)
        for key, metric in metrics_of(run).items()
        if key in _RATES
    }
