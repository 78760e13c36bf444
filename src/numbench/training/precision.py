"""Whether matrix products are in 16 bits or in 32."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch

from numbench.backends.pretrained import load_config
from numbench.config.models import ModelSettings
from numbench.config.training import EncoderSettings
from numbench.training.device import choose_device, cpu_has_bfloat16

# A narrower encoder spends little of its time in matrix products, so there is little to gain.
_NARROWEST_FOR_BFLOAT16 = 512


def settle_precision(settings: ModelSettings, encoder: Path) -> ModelSettings:
    """Turn `auto` into `bfloat16` on a GPU that has it, and on a CPU where that is faster.

    The choice is stored with the model, which then predicts anywhere as it was trained.
    """
    training = settings["training"]
    if training["precision"] != "auto":
        return settings
    if auto_precision(load_config(EncoderSettings(model=str(encoder)))) == "float32":
        return settings
    return settings | {"training": training | {"precision": "bfloat16"}}


def auto_precision(config: Any) -> str:
    """What `auto` chooses here for an encoder with this config."""
    if choose_device().type != "cpu":
        return chosen_precision("auto")
    pays = cpu_has_bfloat16() and config.hidden_size >= _NARROWEST_FOR_BFLOAT16
    return "bfloat16" if pays else "float32"


def chosen_precision(precision: str) -> str:
    """`bfloat16` or `float32`: what a model with this setting runs in here."""
    return "bfloat16" if uses_bfloat16(precision) else "float32"


def uses_bfloat16(precision: str) -> bool:
    """Resolve `precision`. Where it is still `auto`, that means bfloat16 on a GPU that has it."""
    if precision != "auto":
        return precision == "bfloat16"
    return choose_device().type == "cuda" and torch.cuda.is_bf16_supported(False)


def autocast(precision: str) -> AbstractContextManager[object]:
    """The context in which a model runs at this precision."""
    return torch.autocast(choose_device().type, torch.bfloat16, uses_bfloat16(precision))
