"""A decoder's right answers against the examples that it has seen, and against their length."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from numbench.io.runs import read_runs
from numbench.runs.cell import Cell
from numbench.runs.store import read_provenance

_FEWEST_POINTS = 3


class Curve(NamedTuple):
    """Right answers in percent at several points: the mean over the seeds, and their range."""

    points: list[float]
    mean: list[float]
    worst: list[float]
    best: list[float]


def learning_curve(cell: Cell) -> Curve | None:
    """Return the validation scores during training, for a cell of the task that was trained on."""
    seeds = list(read_provenance(cell).values())
    if cell.task or not seeds or seeds[0]["validated_on"] == "tokens":
        return None
    scores = np.array([seed["validation"] for seed in seeds])
    if (count := scores.shape[1]) < _FEWEST_POINTS:
        return None
    return _over_seeds(seeds[0]["examples_seen"] * np.arange(1, count + 1) / count, scores)


def length_curve(cell: Cell) -> Curve:
    """Return the exact answers at each number of digits, for a cell of a drill."""
    seeds = [run.records.groupby("digits")["correct"].mean() for run in read_runs(cell.files)]
    scores = 100 * pd.concat(seeds, axis=1)
    return _over_seeds(scores.index.to_numpy(), scores.to_numpy().T)


def _over_seeds(points: np.ndarray, scores: np.ndarray) -> Curve:
    summaries = (scores.mean(axis=0), scores.min(axis=0), scores.max(axis=0))
    return Curve(points.tolist(), *(summary.tolist() for summary in summaries))
