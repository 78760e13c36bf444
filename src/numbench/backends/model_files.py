"""The files of a model, in its folder or in the Hub's cache."""

from pathlib import Path

from huggingface_hub import snapshot_download

from numbench.config.training import EncoderSettings
from numbench.io.model_folders import WEIGHTS, has_weights

_CONFIG_AND_TOKENIZER = ["*.json", "*.txt", "*.model", "*.spm", "*.tiktoken", "*.jinja"]


def model_folder(source: EncoderSettings) -> Path:
    """The folder with all that loading reads. A Hub model is downloaded, in one format only."""
    if (folder := Path(source.model)).is_dir():
        return folder
    for weights in WEIGHTS:
        wanted = [*_CONFIG_AND_TOKENIZER, "adapter_model.*", weights]
        found = snapshot_download(
            source.model, revision=source.revision, allow_patterns=wanted, ignore_patterns="*/*"
        )
        if has_weights(folder := Path(found)):
            break
    return folder
