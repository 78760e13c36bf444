"""What every training stage does round its task: lock, resume, train, and write the model."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from numbench.backends.memory import explaining_full_memory
from numbench.config.base import read_yaml
from numbench.config.encodings import with_encoding
from numbench.config.models import model_settings
from numbench.io import paths
from numbench.io.examples import summarise_examples
from numbench.io.files import atomic_folder, digest_text, write_json, write_text
from numbench.io.provenance import versions
from numbench.pipeline.default_encoding import skip_if_default
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.model_records import LIBRARIES, model_provenance
from numbench.training.checkpoints import Checkpoints, checkpoints_for, is_first_process
from numbench.training.device import configure_process, describe_device, seed_generators
from numbench.training.jobs import Job, Trained
from numbench.training.models.store import save_model
from numbench.training.precision import chosen_precision, settle_precision
from numbench.training.search import train_at_best_rate

_CURVE_POINTS = 50
_TOO_LARGE = (
    "the model and its optimiser do not fit in memory. The next run resumes from the last "
    "checkpoint."
)


def run_training(
    inputs: Inputs,
    train: Callable[[Job, Checkpoints], Trained],
    study: str,
    corpus: str,
    name: str,
    alias: str,
    seed: int,
    encoding: str,
) -> None:
    """Train the method or arm `name`. A checkpoint is resumed only if no input has changed."""
    output = paths.model(study, corpus, with_encoding(name, encoding), alias, seed)
    if skip_if_default(study, encoding, output):
        return
    inputs.encoding_code(encoding)
    encoder = inputs.file(paths.encoder(alias))
    examples = inputs.file(paths.examples_file(study, corpus, name, seed))
    settings = inputs.watch(
        f"a setting of {name} in {paths.PARAMS}",
        lambda: model_settings(read_yaml(), study, corpus, name, encoding),
    )
    job = Job(encoder, examples, settle_precision(settings, encoder), seed)
    configure_process(job.training)
    machine = describe_device(), os.environ.get("WORLD_SIZE", "1"), versions(*LIBRARIES)
    fingerprint = digest_text(inputs.digest(), machine, job.training.precision)
    with checkpoints_for(output, fingerprint) as checkpoints, explaining_full_memory(_TOO_LARGE):
        (model, description, history), search = _train(job, train, checkpoints)
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()
        if not is_first_process():
            return
        # Here already, so that the checkpoints outlive an edit that is then undone.
        inputs.require_unchanged()
        record = model_provenance(
            job.encoder,
            precision=chosen_precision(job.training.precision),
            seconds=round(history.seconds, 1),
            steps=len(history.losses),
            validation=[round(score, 4) for score in history.scores.values()],
            trained_on=summarise_examples(job.examples),
            **search,
        )
        with atomic_folder(output) as folder:
            save_model(model, description, job.encoder, folder)
            write_text(folder / "curve.csv", _curve(history.losses))
            write_json(folder / "provenance.json", record)


def _train(
    job: Job, train: Callable[[Job, Checkpoints], Trained], checkpoints: Checkpoints
) -> tuple[Trained, dict[str, Any]]:
    """The model, and what its provenance says of a search for the learning rate."""
    if not job.training.learning_rates:
        seed_generators(job.seed)
        return train(job, checkpoints), {}

    def train_candidate(candidate: Job) -> Trained:
        seed_generators(candidate.seed)
        own = checkpoints.folder / f"{candidate.learning_rate}-seed{candidate.seed}"
        return train(candidate, Checkpoints(own))

    # The checkpoints' folder is named for the inputs, which do not include the seed.
    notes = paths.SCRATCH / "searches" / checkpoints.folder.name
    trained, scores = train_at_best_rate(job, train_candidate, notes)
    return trained, {
        "learning_rate": max(scores, key=scores.__getitem__),
        "search": {str(rate): round(score, 4) for rate, score in scores.items()},
    }


def _curve(losses: list[float]) -> str:
    """The mean loss over each of up to 50 stretches of steps, as CSV."""
    stretches = np.array_split(np.arange(len(losses)), min(len(losses), _CURVE_POINTS))
    rows = (f"{steps[-1] + 1},{np.take(losses, steps).mean():.5g}\n" for steps in stretches)
    return "step,loss\n" + "".join(rows)
