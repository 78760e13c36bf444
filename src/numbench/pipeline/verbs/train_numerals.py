"""The `train` stages of the prediction study: one corpus, method, encoder and seed."""

import time
from functools import partial
from typing import Any

import torch

from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import read_json
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.train import run_training
from numbench.training.checkpoints import Checkpoints
from numbench.training.fit import LastStretch, fit
from numbench.training.jobs import Job, Trained
from numbench.training.models.encoded import fit_encoding
from numbench.training.models.numerals import NumeralModel


def run(
    inputs: Inputs, corpus: str, method: str, alias: str, seed: str, encoding: str = ""
) -> None:
    inputs.method_code(method)
    inputs.file(paths.examples("prediction", corpus))
    vocabulary = read_json(inputs.file(paths.vocabulary(corpus, alias)))
    train = partial(train_method, vocabulary)
    run_training(inputs, train, "prediction", corpus, method, alias, int(seed), encoding)


def train_method(vocabulary: dict[str, Any], job: Job, checkpoints: Checkpoints) -> Trained:
    """Fit the model, and then let its method learn what it needs the final weights for."""
    description = {"task": "numerals", **job.settings, "vocabulary": vocabulary}
    passages = read_split(job.examples.with_name("passages.parquet"), "train")
    description |= fit_encoding(job.settings, passages["text"].to_pylist())
    model = NumeralModel(job.encoder, description, job.training.window)
    train = model.examples(job.examples.parent, "train", job.training.masks_per_pass)
    validation = model.examples(job.examples.parent, "validation")
    train_batches, validation_batches = (
        partial(model.encoded_batches, examples) for examples in (train, validation)
    )

    @torch.no_grad()
    def tune() -> None:
        model.method.after_training(train_batches, validation_batches)

    last_stretch = None
    if job.settings["train_on_validation"]:
        examples = model.examples(job.examples.parent, "validation", job.training.masks_per_pass)
        last_stretch = LastStretch(examples, tune)  # Afterwards, nothing can be chosen on it.
    history = fit(model, train, validation, job.training, job.seed, checkpoints, last_stretch)
    started = time.monotonic()
    with torch.no_grad():
        model.method.after_training(train_batches, None if last_stretch else validation_batches)
    history.seconds += time.monotonic() - started
    return Trained(model, description, history)
