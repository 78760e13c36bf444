"""Build a decoder to train: from random weights, or from a pretrained model, whole or with LoRA.

A start is the folder with the config and the tokenizer that all the methods of a task share.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np
import torch
import transformers

from numbench.backends import pretrained
from numbench.backends.decoder.network import UNLIMITED, Decoder
from numbench.backends.decoder.tokenizer import DecoderTokenizer
from numbench.backends.descriptions import Identity, JobSettings
from numbench.config.training import EncoderSettings
from numbench.decoders.common.encoding import Encoding, ValueEncoding
from numbench.decoders.common.registry import make_encoding
from numbench.io.errors import UserError
from numbench.io.files import read_json

ORIGIN = "origin.json"  # In a start's folder.
_REFUSALS = (AttributeError, LookupError, TypeError, ValueError, RuntimeError)


class Weights(TypedDict):
    """Where a pretrained model's weights are: the fields of `EncoderSettings`."""

    model: str
    revision: str | None


class Origin(Identity):
    """The content of origin.json. A model that starts from random weights has no `weights`."""

    weights: NotRequired[Weights]


class EncodingSetup(TypedDict, total=False):
    """The fields of an encoding's `Setup`, apart from its options."""

    width: int
    largest_read: float
    largest_written: float
    decimals: int
    heads: int


def read_origin(start: Path) -> Origin:
    return read_json(start / ORIGIN)


def load_start(start: Path) -> tuple[Any, Any]:
    """Return the config and the tokenizer that every method of a task starts from."""
    source = EncoderSettings(model=str(start))
    return pretrained.load_config(source), pretrained.load_tokenizer(source)


def build_decoder(
    start: Path, settings: JobSettings, tokenizer: DecoderTokenizer, numerals: EncodingSetup
) -> Decoder:
    """Build the untrained model. `numerals` describes the numerals of the training split."""
    if weights := read_origin(start).get("weights"):
        source = EncoderSettings(**weights)
        body, _ = pretrained.load_whole("AutoModelForCausalLM", source, torch.float32)
    else:
        config = pretrained.load_config(EncoderSettings(model=str(start)))
        body = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32)
    words = body.get_input_embeddings().weight
    has_new_tokens = tokenizer.size > len(tokenizer.base)
    if tokenizer.size > len(words):
        body.resize_token_embeddings(tokenizer.size, mean_resizing=False)
    if (lora := settings["model"].get("lora")) is not None:
        body = _with_lora(body, lora)
        for table in (body.get_input_embeddings(), body.get_output_embeddings()):
            table.weight.requires_grad_(has_new_tokens)
    heads = getattr(body.config.get_text_config(), "num_attention_heads", 1)
    setup: EncodingSetup = {"width": words.shape[1], "heads": heads, **numerals}
    encoding = make_encoding(settings["encoding"], **setup)
    _require_room(encoding, settings["encoding"]["class"])
    decoder = Decoder(body, encoding, tokenizer)
    if not encoding.has_own_attention:
        decoder.packs_up_to = longest_packed(decoder)
    elif not _obeys_a_bias(body):
        raise UserError(
            f"{settings['encoding']['class']} shapes the attention, which a "
            f"{body.config.model_type} model does not allow. Take one such as GPT-2 or Llama."
        )
    return decoder


def _require_room(encoding: Encoding, name: str) -> None:
    """Refuse an encoding that adds more features than a word vector has entries."""
    if not isinstance(encoding, ValueEncoding) or type(encoding).embed is not ValueEncoding.embed:
        return
    if (count := encoding.features(np.ones(1)).shape[1]) > (width := encoding.setup.width):
        raise UserError(f"{name} adds {count} features to vectors of {width}. Widen the model.")


def _with_lora(body: Any, options: Mapping[str, Any]) -> Any:
    import peft

    try:
        is_transposed = any(isinstance(x, transformers.Conv1D) for x in body.modules())  # GPT-2
        usual = {"r": 16, "target_modules": "all-linear", "fan_in_fan_out": is_transposed}
        config = peft.LoraConfig(**{**usual, **options})
        return peft.get_peft_model(body, config)
    except (TypeError, ValueError) as error:
        raise UserError(f"peft does not take the model's `lora` options: {error}") from None


@torch.no_grad()
def _obeys_a_bias(body: Any) -> bool:
    """Tell whether a bias that hides a token keeps the model from seeing it, at any distance."""
    if _shortest_window(body.config) < UNLIMITED:
        return False
    tokens = torch.tensor([[3, 5], [4, 5]])
    only_itself = torch.eye(2).log().expand(2, 1, 2, 2)
    try:
        one, other = body.eval()(input_ids=tokens, attention_mask=only_itself).logits[:, -1]
    except _REFUSALS:
        return False
    return torch.allclose(one, other, atol=1e-4)


@torch.no_grad()
def longest_packed(decoder: Decoder) -> int:
    """Return the longest row that the model can take packed, or 0 if packing changes its logits.

    A packed row must fit in any sliding window that the model has.
    """
    tokens = np.array([[3, 4, 5, 6], [3, 4, 7, 7], [8, 5, 4, 4]])
    lengths = np.array([4, 3, 3])
    rows = tokens, np.zeros(tokens.shape), lengths, np.arange(4) < lengths[:, None], np.zeros(3)
    padded = decoder.eval()(decoder.lay_out(*rows)).logits
    decoder.packs_up_to = UNLIMITED
    try:
        packed = decoder(decoder.lay_out(*rows)).logits
    except _REFUSALS:
        return 0
    if (packed - padded).abs().max() > 1e-4 * padded.abs().max():
        return 0
    return _shortest_window(decoder.body.config)


def _shortest_window(config: Any) -> int:
    names = ("sliding_window", "attention_chunk_size")
    return min(getattr(config.get_text_config(), name, None) or UNLIMITED for name in names)
