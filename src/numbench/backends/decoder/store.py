"""Save and load a trained decoder. transformers can load its weights, with any LoRA merged in."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, TypedDict, cast

import torch
import transformers
from safetensors.torch import load_file, save_file

from numbench.backends import pretrained
from numbench.backends.decoder.building import EncodingSetup
from numbench.backends.decoder.network import Decoder
from numbench.backends.decoder.pretrained_tokenizer import (
    gives_tokens_of_training,
    splitting_digits,
)
from numbench.backends.decoder.tokenizer import DecoderTokenizer
from numbench.backends.descriptions import JobSettings
from numbench.config.training import EncoderSettings
from numbench.decoders.common.registry import make_encoding
from numbench.io.errors import UserError
from numbench.io.files import read_json, write_json

DECODER_FORMAT = 2
# The options that keep a built-in encoding as it was in format 1, by its module.
_OPTIONS_IN_FORMAT_1: dict[str, dict[str, Any]] = {
    "decoders.encodings.coupled": {"columns": False},
    "decoders.encodings.xval": {"scale": "linear"},
}
_DESCRIPTION, _OF_THE_ENCODING = "decoder.json", "encoding.safetensors"


class DecoderDescription(TypedDict):
    """The content of decoder.json: how a decoder was trained, and how to rebuild its encoding."""

    format_version: int
    is_as_written: bool  # Whether a tokenizer alone can give the model its input.
    settings: JobSettings
    setup: EncodingSetup


def save_decoder(decoder: Decoder, settings: JobSettings, folder: Path) -> None:
    """Write the model, its tokenizer, and its encoding."""
    body, encoding, tokenizer = decoder.body, decoder.encoding, decoder.tokenizer.base
    body = body.merge_and_unload() if hasattr(body, "merge_and_unload") else body
    body.generation_config = transformers.GenerationConfig(
        eos_token_id=tokenizer.eos_token_id, pad_token_id=tokenizer.eos_token_id
    )
    body.save_pretrained(folder)
    if encoding.is_as_written and not encoding.is_tokenizers_own:
        tokenizer = splitting_digits(tokenizer)
    tokenizer.save_pretrained(folder)
    if weights := encoding.state_dict():
        save_file(
            {name: x.cpu().contiguous() for name, x in weights.items()}, folder / _OF_THE_ENCODING
        )
    setup = {name: value for name, value in asdict(encoding.setup).items() if name != "options"}
    description: DecoderDescription = {
        "format_version": DECODER_FORMAT,
        "is_as_written": encoding.is_as_written,
        "settings": settings,
        "setup": cast(EncodingSetup, setup),
    }
    write_json(folder / _DESCRIPTION, description)


def read_decoder_description(folder: Path) -> DecoderDescription | None:
    """Return how a decoder was trained, or None if the folder holds any other model."""
    if not (folder / _DESCRIPTION).is_file():
        return None
    return _read_description(folder)


def _read_description(folder: Path) -> DecoderDescription:
    with pretrained.explaining_failure(str(folder)):
        description = read_json(folder / _DESCRIPTION)
    if description["format_version"] > DECODER_FORMAT:
        raise UserError(f"{folder} was written by a newer numbench. Upgrade to load it.")
    if description["format_version"] == 1:
        encoding = description["settings"]["encoding"]
        module = encoding["class"].partition(":")[0].removeprefix("numbench.")
        encoding["options"] |= _OPTIONS_IN_FORMAT_1.get(module, {})
    return description


def load_decoder(folder: Path) -> Decoder:
    """Load a decoder with its encoding, on the CPU."""
    description, source = _read_description(folder), EncoderSettings(model=str(folder))
    body, tokenizer = pretrained.load_whole("AutoModelForCausalLM", source, torch.float32)
    encoding = make_encoding(description["settings"]["encoding"], **description["setup"])
    if encoding.state_dict():
        with pretrained.explaining_failure(str(folder)):
            encoding.load_state_dict(load_file(folder / _OF_THE_ENCODING))
    return Decoder(body, encoding, DecoderTokenizer(tokenizer, encoding)).eval()


def is_usable_as_saved(folder: Path) -> bool:
    """Return whether transformers' own model and tokenizer read a text as training did."""
    description = _read_description(folder)
    if not description["is_as_written"]:
        return False
    with pretrained.explaining_failure(str(folder)):
        tokenizer = pretrained.load_tokenizer(EncoderSettings(model=str(folder)))
    encoding = make_encoding(description["settings"]["encoding"], **description["setup"])
    return gives_tokens_of_training(tokenizer, encoding)
