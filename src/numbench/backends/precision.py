"""Choose whether matrix products run in bfloat16 or in float32."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, cast

import torch

from numbench.backends.descriptions import JobSettings
from numbench.backends.device import choose_device, cpu_has_bfloat16
from numbench.backends.pretrained import load_config
from numbench.config.training import EncoderSettings

# A narrower encoder spends little of its time in matrix products, so there is little to gain.
_NARROWEST_FOR_BFLOAT16 = 512


def settle_precision(given: Mapping[str, Any], encoder: Path) -> JobSettings:
    """Turn `auto` into `bfloat16` on a GPU that has it, and on a CPU where that is faster.

    The choice is stored with the model, which then predicts anywhere as it was trained.
    """
    settings = cast(JobSettings, given)  # They are read from params.yaml, or from a stage's plan.
    training = settings["training"]
    if training["precision"] != "auto":
        return settings
    if auto_precision(load_config(EncoderSettings(model=str(encoder)))) == "float32":
        return settings
    return settings | {"training": training | {"precision": "bfloat16"}}


def auto_precision(config: Any) -> str:
    """Return the precision that `auto` means on this machine for an encoder with this config."""
    if choose_device().type != "cpu":
        return chosen_precision("auto")
    pays = cpu_has_bfloat16() and config.hidden_size >= _NARROWEST_FOR_BFLOAT16
    return "bfloat16" if pays else "float32"


def generative_precision(precision: str, config: Any) -> str:
    """Return the precision of a causal or sequence-to-sequence model's weights.

    `auto` means float32 on a CPU, and on a GPU the precision in which the weights were published.
    """
    if precision != "auto":
        return precision
    published = config.dtype or config.get_text_config().dtype
    if published == torch.float16 and choose_device().type == "cuda":
        return "float16"
    return chosen_precision("auto") if published == torch.bfloat16 else "float32"


def chosen_precision(precision: str) -> str:
    """Return `bfloat16` or `float32`: what this setting means on this machine."""
    return "bfloat16" if uses_bfloat16(precision) else "float32"


def uses_bfloat16(precision: str) -> bool:
    """Return whether a setting means bfloat16. `auto` does on a GPU that has it."""
    if precision != "auto":
        return precision == "bfloat16"
    return choose_device().type == "cuda" and torch.cuda.is_bf16_supported(False)


def autocast(precision: str) -> AbstractContextManager[object]:
    """Return the context in which a model runs at this precision."""
    return torch.autocast(choose_device().type, torch.bfloat16, uses_bfloat16(precision))
