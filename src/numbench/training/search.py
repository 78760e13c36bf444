"""Choosing a learning rate: a model is trained at each, and the best on validation wins.

The choice is made at seed 0 and holds for every seed. Its scores are noted, so that the other seeds
and a run that is resumed need not find them again. Without the notes they would find the same.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from numbench.io.errors import UserError, say
from numbench.io.files import read_json, write_json
from numbench.training.jobs import Job, Trained
from numbench.training.processes import process_count

_SEED = 0


def train_at_best_rate(
    job: Job, train: Callable[[Job], Trained], notes: Path
) -> tuple[Trained, dict[float, float]]:
    """The job's model, and each rate's score. Of equal scores, the first in the list wins."""
    if process_count() > 1:
        raise UserError(
            "`learning_rates` are searched in one process. Leave out --processes, or set one "
            "`learning_rate`."
        )
    scores: dict[float, float] = {}
    kept: Trained | None = None
    for rate in job.training.learning_rates:
        note, trained = notes / f"{rate}.json", None
        if not note.is_file():
            say(f"Trying the learning rate {rate:g}.")
            trained = train(replace(job, seed=_SEED, learning_rate=rate))
            write_json(note, max(trained.history.scores.values()))
            trained.model.cpu()  # The next needs the device's memory.
        score = read_json(note)
        if not scores or score > max(scores.values()):
            kept = trained if job.seed == _SEED else None
        scores[rate] = score
    best = max(scores, key=scores.__getitem__)
    say(f"The learning rate {best:g} is best on validation.")
    return kept or train(replace(job, learning_rate=best)), scores
