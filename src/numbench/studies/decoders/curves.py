"""A decoder's exact answers against the examples that it has seen, and against their length."""

from typing import NamedTuple

import numpy as np

from numbench.io.records import Metrics
from numbench.runs.cell import Cell
from numbench.runs.store import read_provenance
from numbench.scoring.gradings.written import exact_by_length

_FEWEST_POINTS = 3


class Curve(NamedTuple):
    """Exact answers at each of several points: the mean over the seeds, and any range."""

    points: list[float]
    mean: list[float]
    ends: tuple[list[float], list[float]] | None = None


def learning_curve(cell: Cell) -> Curve | None:
    """Return the validation scores during training, for a cell of the task that was trained on."""
    seeds = list(read_provenance(cell).values())
    if cell.task or not seeds or seeds[0]["validated_on"] != "answers":
        return None
    scores = np.array([seed["validation"] for seed in seeds])
    if (count := scores.shape[1]) < _FEWEST_POINTS:
        return None
    points = seeds[0]["examples_seen"] * np.arange(1, count + 1) / count
    ends = scores.min(axis=0).tolist(), scores.max(axis=0).tolist()
    return Curve(points.tolist(), scores.mean(axis=0).tolist(), ends)


def length_curve(metrics: Metrics) -> Curve | None:
    """Return the exact answers at each number of digits, if the task has lengths."""
    by_length = exact_by_length(metrics)
    return Curve([*by_length], [*by_length.values()]) if by_length else None
