"""Whether matrix products are in 16 bits or in 32."""

from contextlib import AbstractContextManager
from pathlib import Path

import torch
import transformers

from numbench.config.models import ModelSettings
from numbench.training.device import choose_device, cpu_has_bfloat16

# A narrower encoder spends little of its time in matrix products, so there is little to gain.
_NARROWEST_FOR_BFLOAT16 = 512


def settle_precision(settings: ModelSettings, encoder: Path) -> ModelSettings:
    """Turn `auto` into `bfloat16` on a CPU where that is faster.

    The choice is stored with the model, which then predicts on any CPU as it was trained.
    """
    training = settings["training"]
    if training["precision"] != "auto" or choose_device().type != "cpu" or not cpu_has_bfloat16():
        return settings
    config = transformers.AutoConfig.from_pretrained(encoder, trust_remote_code=False)
    if config.hidden_size < _NARROWEST_FOR_BFLOAT16:
        return settings
    return settings | {"training": training | {"precision": "bfloat16"}}


def uses_bfloat16(precision: str) -> bool:
    """Resolve `precision`. Where it is still `auto`, that means bfloat16 on a GPU that has it."""
    if precision != "auto":
        return precision == "bfloat16"
    return choose_device().type == "cuda" and torch.cuda.is_bf16_supported(False)


def autocast(precision: str) -> AbstractContextManager[object]:
    """The context in which a model runs at this precision."""
    return torch.autocast(choose_device().type, torch.bfloat16, uses_bfloat16(precision))
