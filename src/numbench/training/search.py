"""Train a job as it is, or as the best of its trials: several learning rates, or options.

The trial is chosen on validation at seed 0, and holds for every seed. Each trial's score is noted,
so that the other seeds and a resumed run need not find it again. Without the notes they would find
the same.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from numbench.backends.device import seed_generators
from numbench.io.errors import UserError, say
from numbench.io.files import read_json, write_json
from numbench.io.provenance import Provenance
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


def train_best_trial(
    kind: type[Trainable], job: Job, checkpoints: Checkpoints, notes: Path
) -> tuple[Trained, Provenance]:
    """Return the job's model, and what its provenance says of the search, if it had one.

    Of equal scores, the first trial wins.
    """
    if not (trials := job.trials()):
        return train_once(kind, job, checkpoints), {}
    if process_count() > 1:
        raise UserError(
            "`learning_rates` and lists of options are searched in one process. Leave out "
            "--processes, or give each one value."
        )
    numbers = {name: number for number, name in enumerate(trials)}

    def train(name: str, seed: int) -> Trained:
        own = Checkpoints(checkpoints.folder / f"trial{numbers[name]}-seed{seed}")
        return train_once(kind, replace(trials[name], seed=seed), own)

    scores: dict[str, float] = {}
    kept: Trained | None = None
    for name, number in numbers.items():
        note, trained = notes / f"{number}.json", None
        if not note.is_file():
            say(f"Trying the learning rate {name}, at seed {_SEED}.")
            trained = train(name, _SEED)
            write_json(note, trained.trainable.trial_score(max(trained.history.scores.values())))
            trained.trainable.model.cpu()  # The next needs the device's memory.
        score = read_json(note)
        if not scores or score > max(scores.values()):
            kept = trained if job.seed == _SEED else None
        scores[name] = score
    best = max(scores, key=scores.__getitem__)
    say(f"The learning rate {best} is best on validation.")
    record: Provenance = {
        "learning_rate": trials[best].training.learning_rate,
        "search": {name: round(score, 4) for name, score in scores.items()},
    }
    return kept or train(best, job.seed), record
