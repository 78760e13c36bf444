"""What the stages do for any encoder's model: make its job, and record what made it."""

import shutil
from pathlib import Path
from typing import Unpack

from numbench.backends.device import describe_machine
from numbench.backends.precision import settle_precision
from numbench.backends.trained.store import read_description
from numbench.config.base import read_yaml
from numbench.io import paths
from numbench.io.examples import summarise_examples
from numbench.io.files import read_json, write_json
from numbench.io.provenance import LIBRARIES, Provenance, provenance
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.settings import model_settings, settings_in
from numbench.training.trainable import Job


def encoder_job(
    inputs: Inputs, study: str, corpus: str, name: str, alias: str, seed: int, encoding: str
) -> Job:
    """Return the job of fine-tuning an encoder with the method or arm `name`; watch its inputs."""
    inputs.encoding_code(encoding)
    encoder = inputs.file(paths.encoder(alias))
    examples = inputs.file(paths.examples_file(study, corpus, name, seed))
    settings = inputs.watch(
        f"a setting of {name} in {paths.PARAMS}",
        lambda: model_settings(read_yaml(), study, corpus, name, encoding),
    )
    return Job(encoder, examples, settle_precision(settings, encoder), seed)


def model_provenance(encoder: Path, **details: Unpack[Provenance]) -> Provenance:
    """Record the commit, libraries, encoder and device of a model that is being run now."""
    about = read_json(encoder / "encoder.json")
    origin = Provenance(model=about["model"], revision=about["revision"]) | describe_machine()
    return provenance(*LIBRARIES) | origin | details


def record_model(model: Path, tested_on: Path, results: Path, seed: int) -> None:
    """Write a model's curve and provenance into `results`.

    The settings come from the model's own folder, since params.yaml can have changed after
    training.
    """
    shutil.copyfile(model / "curve.csv", paths.curve_file(results, seed))
    record = read_json(model / "provenance.json") | {
        "settings": settings_in(read_description(model)),
        "tested_on": summarise_examples(tested_on),
    }
    write_json(paths.provenance_file(results, seed), record)
