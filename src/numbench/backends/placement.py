"""Load a pretrained model straight onto its device, or onto several GPUs if one is too small."""

import os
from typing import Any

import torch
import transformers
from transformers.integrations.accelerate import get_balanced_memory, infer_auto_device_map

from numbench.backends import pretrained
from numbench.backends.device import choose_device
from numbench.backends.memory import MODEL_TOO_LARGE, card_bytes, explaining_full_memory
from numbench.config.training import EncoderSettings

_FOR_WEIGHTS = 0.9  # Of a card's memory. The rest is for the cache and the activations.


def load_on_device(
    auto_class: str, source: EncoderSettings, dtype: torch.dtype, too_large: str = MODEL_TOO_LARGE
) -> tuple[Any, Any]:
    """Load a model and its tokenizer. Weights for a GPU are never all in the host's memory."""
    device = choose_device()
    with explaining_full_memory(too_large):
        if device.type == "cpu":
            model, tokenizer = pretrained.load_whole(auto_class, source, dtype)
            return model.to(device), tokenizer
        device_map: dict[str, Any] = {"": device}
        # One of several processes keeps to its own card.
        if (cards := torch.cuda.device_count()) > 1 and "LOCAL_RANK" not in os.environ:
            device_map = spread(_without_weights(auto_class, source, dtype), cards)
        return pretrained.load_whole(auto_class, source, dtype, device_map)


def spread(model: Any, cards: int) -> dict[str, Any]:
    """Return the card of each part of a model: the first for all if they fit, and else even shares.

    What is free at the moment has no say, so that a rerun has the same batches.
    """
    room = {card: int(_FOR_WEIGHTS * card_bytes(card)) for card in range(cards)}
    if model.get_memory_footprint() <= room[0]:
        return {"": 0}
    whole = model._no_split_modules
    device_map = infer_auto_device_map(model, get_balanced_memory(model, room, whole), whole)
    if not set(device_map.values()) <= set(range(cards)):  # The rest would be read from disk.
        raise torch.OutOfMemoryError
    return dict(device_map)


def _without_weights(auto_class: str, source: EncoderSettings, dtype: torch.dtype) -> Any:
    """Build a model whose weights have shapes and take no memory."""
    with pretrained.explaining_failure(source.model), torch.device("meta"):
        config = pretrained.load_config(source)
        return getattr(transformers, auto_class).from_config(
            config, dtype=dtype, trust_remote_code=False
        )
