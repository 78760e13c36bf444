"""The files of a model, in its folder or in the Hub's cache."""

import json
from contextlib import suppress
from pathlib import Path

import huggingface_hub

from numbench.config.training import EncoderSettings
from numbench.io.files import read_json

ADAPTER_CONFIG = "adapter_config.json"
_CONFIG_AND_TOKENIZER = ["*.json", "*.txt", "*.model", "*.spm", "*.tiktoken", "*.jinja"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # In transformers' order of preference.


def model_folder(source: EncoderSettings) -> Path:
    """The folder with all that loading reads. A Hub model is downloaded, in one format only."""
    if (folder := Path(source.model)).is_dir():
        return folder
    for weights in _WEIGHTS:
        wanted = [*_CONFIG_AND_TOKENIZER, "adapter_model.*", weights]
        found = huggingface_hub.snapshot_download(
            source.model, revision=source.revision, allow_patterns=wanted, ignore_patterns="*/*"
        )
        if has_weights(folder := Path(found)):
            break
    return folder


def has_weights(folder: Path) -> bool:
    """Whether the folder holds the weights of a whole model."""
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)


def named_base(adapter: Path) -> str | None:
    """The base model that an adapter's folder names, on the Hub or by a path."""
    return read_json(adapter / ADAPTER_CONFIG).get("base_model_name_or_path")


def base_folder(model: Path) -> Path | None:
    """The other folder that loading `model` reads, if it is an adapter whose base lies in one."""
    if not (model / ADAPTER_CONFIG).is_file() or has_weights(model):
        return None
    with suppress(json.JSONDecodeError):  # Loading the adapter says that it is damaged.
        if (named := named_base(model)) and Path(named).is_dir():
            return Path(named)
    return None
