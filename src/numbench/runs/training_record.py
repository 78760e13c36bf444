"""Read how a cell's model trained: its losses, and its scores on validation."""

from statistics import fmean
from typing import NamedTuple

from numbench.io import paths
from numbench.io.curves import read_curve
from numbench.runs.cell import Cell, Role
from numbench.runs.store import read_provenance


class TrainingRecord(NamedTuple):
    """One seed's training. The validations are evenly spaced, and a higher score is better."""

    losses: dict[int, float]  # By step. It is empty where the losses were not stored.
    validated_at: list[float]
    scores: list[float]
    metric: str


def is_validated(cell: Cell) -> bool:
    """Say whether a cell tests a trained model in the same way as its validation did."""
    is_as_trained = cell.trained_on == cell.corpus and cell.test_arm in ("", cell.arm)
    return cell.role is Role.TRAINED and is_as_trained and not cell.is_median


def read_trainings(cell: Cell) -> list[TrainingRecord]:
    """Read the training of a cell's model at each seed that was run."""
    trainings = []
    for seed, record in read_provenance(cell).items():
        if seed not in cell.seeds or "validation" not in record:
            continue
        file = paths.curve_file(cell.output, seed)
        losses = read_curve(file) if file.is_file() else record.get("losses", {})
        scores = record["validation"]
        last = record.get("last_validated_step", record["steps"])
        trainings.append(
            TrainingRecord(
                {int(step): loss for step, loss in losses.items()},
                [last * (turn + 1) / len(scores) for turn in range(len(scores))],
                scores,
                record.get("validation_metric", "score"),
            )
        )
    return trainings


def validation_score(cell: Cell) -> float | None:
    """Return the best score on validation, as the mean over the seeds, if the cell has one."""
    trainings = read_trainings(cell) if is_validated(cell) else []
    return fmean(max(training.scores) for training in trainings) if trainings else None
