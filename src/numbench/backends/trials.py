"""Find out, when a model is loaded, whether a way of running it gives it its own logits."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from numbench.backends.memory import is_out_of_memory


def passes(trial: Callable[..., bool], *given: Any) -> bool:
    """Return a trial's result, or False if the architecture was not written to be run that way."""
    try:
        return trial(*given)
    except (
        AssertionError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        if is_out_of_memory(error):
            raise
        return False


@torch.inference_mode()
def match_rows_alone(model: Any, logits: Tensor, rows: Sequence[list[int]]) -> bool:
    """Return whether these are the logits after each row when it is read whole, and alone."""
    texts = [torch.tensor([row], device=model.device) for row in rows]
    alone = torch.cat([model(ids, use_cache=False).logits[:, -1] for ids in texts]).float()
    if logits.shape != alone.shape:
        return False
    errors = (logits.float() - alone).std(-1) / alone.std(-1)
    return bool(errors.max() < (1e-3 if model.dtype == torch.float32 else 0.1))


def rescaled_past(config: Any) -> int | None:
    """Return the length past which all of a row's rotary positions change, as in Phi-3, if any.

    A trial on short rows cannot show that.
    """
    rotary = getattr(config, "rope_parameters", None) or {}
    if rotary.get("rope_type") == "longrope":
        return rotary["original_max_position_embeddings"]
    return None
