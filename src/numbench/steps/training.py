"""What every training stage does: lock its output, resume, train, and write the model."""

import os
from collections.abc import Mapping
from pathlib import Path

import torch

from numbench.backends.device import configure_process, describe_machine
from numbench.backends.memory import explaining_full_memory
from numbench.backends.precision import chosen_precision
from numbench.io import paths
from numbench.io.curves import write_curve
from numbench.io.examples import summarise_examples
from numbench.io.files import atomic_folder, digest_text, write_json
from numbench.io.provenance import LIBRARIES, Provenance, provenance, versions
from numbench.steps.inputs import Inputs
from numbench.training.checkpoints import checkpoints_for, is_first_process
from numbench.training.search import train_best_trial
from numbench.training.trainable import Job, Trainable

_TOO_LARGE = (
    "the model and its optimiser do not fit in memory. The next run resumes from the last "
    "checkpoint."
)


def run_training(inputs: Inputs, kind: type[Trainable], jobs: Mapping[Path, Job]) -> None:
    """Train each job, and write its model at its path."""
    for output, job in jobs.items():
        _train(inputs, kind, job, output)
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def run_fingerprint(inputs: Inputs, job: Job) -> str:
    """Hash all but the seed that decides a model. Work is resumed only under the same hash."""
    configure_process(job.training)
    machine = describe_machine(), os.environ.get("WORLD_SIZE", "1"), versions(*LIBRARIES)
    return digest_text(inputs.digest(), machine, job.training.precision)


def _train(inputs: Inputs, kind: type[Trainable], job: Job, output: Path) -> None:
    fingerprint = run_fingerprint(inputs, job)
    notes = paths.SCRATCH / "searches" / fingerprint  # A search is shared by all seeds.
    with checkpoints_for(output, fingerprint) as checkpoints, explaining_full_memory(_TOO_LARGE):
        (trainable, history), search = train_best_trial(kind, job, checkpoints, notes)
        if not is_first_process():
            return
        # Checked before the checkpoints go, so that undoing an edit lets the run resume.
        inputs.require_unchanged()
        record = provenance(*LIBRARIES, **trainable.about(job)) | describe_machine()
        record |= Provenance(
            precision=chosen_precision(job.training.precision),
            seconds=round(history.seconds, 1),
            steps=len(history.losses),
            validation=[round(score, 4) for score in history.scores.values()],
            validation_metric=trainable.validation_metric.label,
            last_validated_step=max(history.scores),
            trained_on=summarise_examples(job.examples),
        )
        record |= search
        with atomic_folder(output) as folder:
            trainable.save(job, folder)
            write_curve(folder / "curve.csv", history.losses)
            write_json(folder / "provenance.json", record)
