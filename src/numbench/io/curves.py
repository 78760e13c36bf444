"""A model's curve.csv, which has its training loss against the step."""

import csv
from pathlib import Path

import numpy as np

from numbench.io.files import write_text

_POINTS = 50


def write_curve(file: Path, losses: list[float]) -> None:
    """Write the mean loss over each of up to 50 stretches of steps."""
    stretches = np.array_split(np.arange(len(losses)), min(len(losses), _POINTS))
    rows = (f"{steps[-1] + 1},{np.take(losses, steps).mean():.5g}\n" for steps in stretches)
    write_text(file, "step,loss\n" + "".join(rows))


def read_curve(file: Path) -> dict[str, float]:
    """Return each loss by its step. The steps are strings, as they are in JSON."""
    with file.open(encoding="utf-8", newline="") as stream:
        return {row["step"]: float(row["loss"]) for row in csv.DictReader(stream)}
