"""Inspect a model's folder, which holds whole weights or an adapter that names its base model."""

import json
from contextlib import suppress
from pathlib import Path

from numbench.io.files import read_json

ADAPTER_CONFIG = "adapter_config.json"
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # In transformers' order of preference.


def has_weights(folder: Path) -> bool:
    """Return whether the folder holds the weights of a whole model."""
    return any(any(folder.glob(pattern)) for pattern in WEIGHTS)


def named_base(adapter: Path) -> str | None:
    """Return the base model that an adapter's folder names, on the Hub or by a path."""
    return read_json(adapter / ADAPTER_CONFIG).get("base_model_name_or_path")


def base_folder(model: Path) -> Path | None:
    """Return the folder of an adapter's base model, or None if `model` has no local base."""
    if not (model / ADAPTER_CONFIG).is_file() or has_weights(model):
        return None
    with suppress(json.JSONDecodeError):  # Loading the adapter says that it is damaged.
        if (named := named_base(model)) and Path(named).is_dir():
            return Path(named)
    return None
