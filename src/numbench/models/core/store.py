"""A trained model's folder, which is all that loading it takes."""

import shutil
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save

from numbench.common import layout
from numbench.common.errors import UserError
from numbench.common.files import read_json, write_json
from numbench.common.provenance import provenance
from numbench.models.core.device import choose_device, describe_device
from numbench.models.core.task import TaskModel

MODEL_FORMAT = 1
LIBRARIES = ("torch", "transformers", "tokenizers")
_DESCRIPTION, _WEIGHTS = "numbench.json", "weights.safetensors"


def save_model(model: TaskModel, description: dict[str, Any], encoder: Path, folder: Path) -> None:
    for name in ("config.json", "tokenizer.json", "encoder.json"):
        shutil.copyfile(encoder / name, folder / name)
    write_json(folder / _DESCRIPTION, {"format_version": MODEL_FORMAT, **description})
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    (folder / _WEIGHTS).write_bytes(save(weights))


def is_trained_model(folder: Path) -> bool:
    return (folder / _DESCRIPTION).is_file()


def read_description(folder: Path) -> dict[str, Any]:
    description = read_json(folder / _DESCRIPTION)
    if description["format_version"] > MODEL_FORMAT:
        raise UserError(f"{folder} was written by a newer numbench. Upgrade to load it.")
    return description


def load_weights(model: TaskModel, folder: Path) -> None:
    weights = load_file(folder / _WEIGHTS)
    for name, buffer in model.named_buffers():
        if name in weights:  # A datastore has its size only after training.
            buffer.resize_(weights[name].shape)
    model.load_state_dict(weights)
    model.to(choose_device()).eval()


def model_provenance(encoder: Path, **details: Any) -> dict[str, Any]:
    about = read_json(encoder / "encoder.json")
    source = {"model": about["model"], "revision": about["revision"], "device": describe_device()}
    return provenance(*LIBRARIES, **source, **details)


def copy_records(model_folder: Path, results: Path, seed: int) -> None:
    """Put the curve and the provenance beside the predictions, where git keeps them."""
    shutil.copyfile(model_folder / "curve.csv", layout.curve_file(results, seed))
    shutil.copyfile(model_folder / "provenance.json", layout.provenance_file(results, seed))
