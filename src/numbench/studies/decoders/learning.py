"""What a decoder's record of training tells: how far it got on validation, and if it was done."""

import numpy as np

from numbench.io.provenance import Provenance
from numbench.runs.cell import Cell
from numbench.runs.store import read_provenance

_LAST_PART = 0.3  # Of training.
_LEAST_GAIN = 1.0  # Points on validation.
_LEAST_FALL = 0.1  # Of the training loss.
_LEARNT = 99  # Percent on validation, above which a falling loss changes next to nothing.
WHAT_NOT_LEARNT_IS = (
    "A method that is behind, but was still improving when training ended, is not learnt at this "
    "budget."
)


def trials_made(record: Provenance) -> int:
    """Count the trials from which a run's settings were chosen."""
    return len(record.get("search", ())) or 1


def validation_score(cell: Cell) -> float:
    """Return the mean over the seeds of the score by which a trial is chosen."""
    scores = []
    for record in read_provenance(cell).values():
        best = max(record["validation"])
        scores.append((best + record.get("validation_longer", best)) / 2)
    return float(np.mean(scores))


def is_still_improving(cell: Cell) -> bool:
    """Say whether validation still rose, or the loss still fell, in the last part of training.

    Both are means over the seeds. The loss shows progress before any whole answer is right.
    """
    seeds = read_provenance(cell).values()
    scores = np.mean([record["validation"] for record in seeds], axis=0)
    if scores.max() >= _LEARNT:
        return False
    if scores[-1] - _before_the_last_part(scores) >= _LEAST_GAIN:
        return True
    if not all("losses" in record for record in seeds):
        return False
    losses = np.mean([list(record["losses"].values()) for record in seeds], axis=0)
    return bool(losses[-1] < (1 - _LEAST_FALL) * _before_the_last_part(losses))


def _before_the_last_part(curve: np.ndarray) -> float:
    return curve[max(round((1 - _LAST_PART) * len(curve)) - 1, 0)]
