"""What every training stage does round its task: lock, fingerprint, train, write."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from numbench.common.errors import UserError
from numbench.common.files import atomic_folder, digest_files, digest_text, write_json, write_text
from numbench.common.layout import PACKAGE
from numbench.common.provenance import versions
from numbench.common.training import Training
from numbench.models.core.checkpoints import Checkpoints, checkpoints_for, is_first_process
from numbench.models.core.device import configure, describe_device, seed_generators
from numbench.models.core.fit import History
from numbench.models.core.store import LIBRARIES, model_provenance, save_model
from numbench.models.core.task import TaskModel

_SHARED_CODE = [PACKAGE / "common", PACKAGE / "text", PACKAGE / "models/core"]
_CURVE_POINTS = 50


@dataclass(frozen=True)
class Job:
    """Everything that decides a model's weights."""

    output: Path
    encoder: Path
    inputs: list[Path]  # The data, and the task's own code.
    training: Training
    seed: int
    choices: dict[str, Any]

    def fingerprint(self) -> str:
        files = digest_files([self.encoder, *self.inputs, *_SHARED_CODE])
        machine = describe_device(), os.environ.get("WORLD_SIZE", "1"), versions(*LIBRARIES)
        return digest_text(files, self.training, self.seed, self.choices, machine)


Trained = tuple[TaskModel, dict[str, Any], History]


def run_training(read_job: Callable[[], Job], train: Callable[[Job, Checkpoints], Trained]) -> None:
    job = read_job()
    configure(job.training)
    fingerprint = job.fingerprint()
    with checkpoints_for(job.output, fingerprint) as checkpoints:
        seed_generators(job.seed)
        model, description, history = train(job, checkpoints)
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()
        if not is_first_process():
            return
        # DVC hashes the inputs after the command, and would record an edit as done.
        if read_job().fingerprint() != fingerprint:
            raise UserError(
                f"the parameters, data or code of {job.output} changed during training, so no "
                "model was written. Run again."
            )
        record = model_provenance(
            job.encoder,
            seconds=round(history.seconds, 1),
            steps=len(history.losses),
            validation=[round(score, 4) for score in history.scores.values()],
        )
        with atomic_folder(job.output) as folder:
            settings = {"training": job.training.model_dump(), **description}
            save_model(model, settings, job.encoder, folder)
            write_text(folder / "curve.csv", _curve(history.losses))
            write_json(folder / "provenance.json", record)


def _curve(losses: list[float]) -> str:
    stretches = np.array_split(np.arange(len(losses)), min(len(losses), _CURVE_POINTS))
    rows = (f"{steps[-1] + 1},{np.take(losses, steps).mean():.5g}\n" for steps in stretches)
    return "step,loss\n" + "".join(rows)
