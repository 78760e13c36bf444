"""The files of a model, in its folder or in the Hub's cache."""

from pathlib import Path

from huggingface_hub import snapshot_download

from numbench.config.training import EncoderSettings

_CONFIG_AND_TOKENIZER = ["*.json", "*.txt", "*.model", "*.spm", "*.tiktoken", "*.jinja"]
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # In transformers' order of preference.


def model_folder(source: EncoderSettings) -> Path:
    """The folder with all that loading reads. A Hub model is downloaded, in one format only."""
    if (folder := Path(source.model)).is_dir():
        return folder
    for weights in _WEIGHTS:
        wanted = [*_CONFIG_AND_TOKENIZER, "adapter_model.*", weights]
        found = snapshot_download(
            source.model, revision=source.revision, allow_patterns=wanted, ignore_patterns="*/*"
        )
        if has_weights(folder := Path(found)):
            break
    return folder


def has_weights(folder: Path) -> bool:
    """Whether the folder holds the weights of a whole model."""
    return any(any(folder.glob(pattern)) for pattern in _WEIGHTS)
