"""Save and read a trained encoder's folder, which holds all that loading it needs."""

import shutil
from pathlib import Path

from safetensors.torch import load_file, save
from torch import Tensor, nn

from numbench.backends.descriptions import ENCODER_FILE, ModelDescription
from numbench.backends.pretrained import explaining_failure
from numbench.io.errors import UserError
from numbench.io.files import read_json, write_json

MODEL_FORMAT = 2  # Version 2 has an encoding. A model without one is written as version 1.
_DESCRIPTION, _WEIGHTS = "numbench.json", "weights.safetensors"
_OF_THE_ENCODER = ("config.json", "tokenizer.json", ENCODER_FILE)


def save_model(
    model: nn.Module, description: ModelDescription, encoder: Path, folder: Path
) -> None:
    """Write the weights, the description, and what loading needs of the encoder."""
    for name in _OF_THE_ENCODER:
        shutil.copyfile(encoder / name, folder / name)
    version = MODEL_FORMAT if "encoding" in description else 1
    write_json(folder / _DESCRIPTION, {"format_version": version, **description})
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    (folder / _WEIGHTS).write_bytes(save(weights))


def is_trained_model(folder: Path) -> bool:
    return (folder / _DESCRIPTION).is_file()


def read_description(folder: Path) -> ModelDescription:
    """Return a trained model's description. Refuse a newer format, or a damaged file."""
    with explaining_failure(str(folder)):
        description = read_json(folder / _DESCRIPTION)
        for name in _OF_THE_ENCODER:
            read_json(folder / name)
    if description["format_version"] > MODEL_FORMAT:
        raise UserError(f"{folder} was written by a newer numbench. Upgrade to load it.")
    return description


def read_weights(folder: Path) -> dict[str, Tensor]:
    """Return a trained model's tensors by name, on the CPU."""
    with explaining_failure(str(folder)):
        return load_file(folder / _WEIGHTS)
