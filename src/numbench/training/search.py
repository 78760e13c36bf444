"""Train a job: at its one learning rate, or at the one of several that is best on validation.

The rate is chosen at seed 0 and holds for every seed. Each rate's score is noted, so that the other
seeds and a resumed run need not find it again. Without the notes they would find the same.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from numbench.backends.device import seed_generators
from numbench.io.errors import UserError, say
from numbench.io.files import read_json, write_json
from numbench.training.checkpoints import Checkpoints
from numbench.training.fit import History, fit
from numbench.training.processes import process_count
from numbench.training.trainable import Job, Trainable

_SEED = 0


class Trained(NamedTuple):
    """A trained model, and how its training went."""

    trainable: Trainable
    history: History


def train_once(kind: type[Trainable], job: Job, checkpoints: Checkpoints) -> Trained:
    """Build the job's model from its seed, and fit it at the job's learning rate."""
    seed_generators(job.seed)
    trainable = kind.build(job)
    return Trained(trainable, fit(trainable, job.training, job.seed, checkpoints))


def train_at_best_rate(
    kind: type[Trainable], job: Job, checkpoints: Checkpoints, notes: Path
) -> tuple[Trained, dict[float, float]]:
    """Return the job's model, and the score of each rate if there are several to choose from.

    Of equal scores, the first in the list wins.
    """
    if not job.training.learning_rates:
        return train_once(kind, job, checkpoints), {}
    if process_count() > 1:
        raise UserError(
            "`learning_rates` are searched in one process. Leave out --processes, or set one "
            "`learning_rate`."
        )

    def train_at(rate: float, seed: int) -> Trained:
        own = Checkpoints(checkpoints.folder / f"{rate}-seed{seed}")
        return train_once(kind, replace(job, seed=seed, learning_rate=rate), own)

    scores: dict[float, float] = {}
    kept: Trained | None = None
    for rate in job.training.learning_rates:
        note, trained = notes / f"{rate}.json", None
        if not note.is_file():
            say(f"Trying the learning rate {rate:g}, at seed {_SEED}.")
            trained = train_at(rate, _SEED)
            write_json(note, max(trained.history.scores.values()))
            trained.trainable.model.cpu()  # The next needs the device's memory.
        score = read_json(note)
        if not scores or score > max(scores.values()):
            kept = trained if job.seed == _SEED else None
        scores[rate] = score
    best = max(scores, key=scores.__getitem__)
    say(f"The learning rate {best:g} is best on validation.")
    return kept or train_at(best, job.seed), scores
