"""What every training stage does round its task: lock, resume, train, and write the model."""

import os
from collections.abc import Callable

import numpy as np
import torch

from numbench.config.base import read_yaml
from numbench.config.models import model_settings
from numbench.io import paths
from numbench.io.examples import summarise_examples
from numbench.io.files import atomic_folder, digest_text, write_json, write_text
from numbench.io.provenance import versions
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.model_records import LIBRARIES, model_provenance
from numbench.training.checkpoints import Checkpoints, checkpoints_for, is_first_process
from numbench.training.device import configure_process, describe_device, seed_generators
from numbench.training.jobs import Job, Trained
from numbench.training.memory import explaining_full_memory
from numbench.training.models.store import save_model
from numbench.training.precision import settle_precision

_CURVE_POINTS = 50


def run_training(
    inputs: Inputs,
    train: Callable[[Job, Checkpoints], Trained],
    study: str,
    corpus: str,
    name: str,
    alias: str,
    seed: int,
) -> None:
    """Train the method or arm `name`. A checkpoint is resumed only if no input has changed."""
    encoder = inputs.file(paths.encoder(alias))
    examples = inputs.file(paths.examples_file(study, corpus, name, seed))
    settings = inputs.watch(
        f"a setting of {name} in {paths.PARAMS}",
        lambda: model_settings(read_yaml(), study, corpus, name),
    )
    job = Job(encoder, examples, settle_precision(settings, encoder), seed)
    output = paths.model(study, corpus, name, alias, seed)
    configure_process(job.training)
    machine = describe_device(), os.environ.get("WORLD_SIZE", "1"), versions(*LIBRARIES)
    fingerprint = digest_text(inputs.digest(), machine, job.training.precision)
    with checkpoints_for(output, fingerprint) as checkpoints, explaining_full_memory():
        seed_generators(seed)
        model, description, history = train(job, checkpoints)
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()
        if not is_first_process():
            return
        # Here already, so that the checkpoints outlive an edit that is then undone.
        inputs.require_unchanged()
        record = model_provenance(
            job.encoder,
            seconds=round(history.seconds, 1),
            steps=len(history.losses),
            validation=[round(score, 4) for score in history.scores.values()],
            trained_on=summarise_examples(job.examples),
        )
        with atomic_folder(output) as folder:
            save_model(model, description, job.encoder, folder)
            write_text(folder / "curve.csv", _curve(history.losses))
            write_json(folder / "provenance.json", record)


def _curve(losses: list[float]) -> str:
    """The mean loss over each of up to 50 stretches of steps, as CSV."""
    stretches = np.array_split(np.arange(len(losses)), min(len(losses), _CURVE_POINTS))
    rows = (f"{steps[-1] + 1},{np.take(losses, steps).mean():.5g}\n" for steps in stretches)
    return "step,loss\n" + "".join(rows)
