"""The provenance of a model, and its copy beside the predictions, where git keeps it."""

import shutil
from pathlib import Path
from typing import Any

from numbench.config.models import settings_in
from numbench.io import paths
from numbench.io.examples import summarise_examples
from numbench.io.files import read_json, write_json
from numbench.io.provenance import provenance
from numbench.training.device import describe_device
from numbench.training.models.store import read_description

LIBRARIES = ("torch", "transformers", "tokenizers")


def model_provenance(encoder: Path, **details: Any) -> dict[str, Any]:
    """The commit, libraries, encoder and device of a model that is being run now."""
    about = read_json(encoder / "encoder.json")
    source = {"model": about["model"], "revision": about["revision"], "device": describe_device()}
    return provenance(*LIBRARIES, **source, **details)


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
