"""Run a causal model whose weights have 16 bits, with float32 between its matrix products.

A model that is all in bfloat16 rounds its residual stream at every layer, and its logits to about
an eighth, so close tokens tie. Here only what takes memory has 16 bits: the matrices and the cache.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.utils._pytree import tree_map_only
from transformers import DynamicCache
from transformers.pytorch_utils import Conv1D

from numbench.backends.device import cpu_has_bfloat16
from numbench.backends.trials import passes

# Weights that are widened to float32 at once: what a CPU's cache holds, or few launches on a GPU.
_WIDENED_ON_A_CPU, _WIDENED_ON_A_GPU = 2**19, 2**25


def for_half_cache(states: Tensor) -> Tensor:
    """Return keys or values in float16, which rounds eight times as finely as bfloat16."""
    largest = torch.finfo(torch.float16).max
    return states.half().clamp(-largest, largest)


def compute_in_float32(model: Any) -> bool:
    """Have a 16-bit model compute in float32 between its products, and return whether it can.

    An architecture that fails a trial of that, such as by reading a layer's matrix itself, is left
    as it was.
    """
    with ExitStack() as undo:
        for module in model.modules():
            for restore in _widen(module, is_head=module is model.get_output_embeddings()):
                undo.callback(restore)
        undo.enter_context(model.register_forward_pre_hook(_with_half_cache, with_kwargs=True))
        if not passes(_runs, model):
            return False
        undo.pop_all()
    return True


def _widen(module: nn.Module, is_head: bool) -> Iterator[Callable[[], Any]]:
    """Make one module take and give float32, and yield the functions that undo that."""
    own = list(module.parameters(recurse=False))
    is_leaf = len(own) == len(list(module.parameters()))
    if type(module) in (nn.Linear, Conv1D):
        # Without bfloat16 instructions, a product in float32 is several times faster too.
        is_exact = is_head or (own[0].device.type == "cpu" and not cpu_has_bfloat16())
        yield partial(setattr, module, "forward", module.forward)
        module.forward = partial(_widened_product if is_exact else _half_product, module)
    elif is_leaf and any(x.dim() > 1 for x in own) and not isinstance(module, nn.Conv1d):
        # Embeddings and experts, which are large.
        narrow = partial(_cast, own[0].dtype)
        yield module.register_forward_pre_hook(
            lambda _, *given: narrow(given), with_kwargs=True
        ).remove
        yield module.register_forward_hook(lambda *call: _cast(torch.float32, call[-1])).remove
    else:
        for weight in own:
            yield partial(setattr, weight, "data", weight.data)
            weight.data = _cast(torch.float32, weight.data)


def _cast(dtype: torch.dtype, values: Any) -> Any:
    return tree_map_only(Tensor, lambda x: x.to(dtype) if x.is_floating_point() else x, values)


def _matrix(layer: Any) -> Tensor:
    """Return a layer's weights as [outputs, inputs]."""
    return layer.weight.T if isinstance(layer, Conv1D) else layer.weight


def _half_product(layer: Any, inputs: Tensor) -> Tensor:
    matrix = _matrix(layer)
    return linear(inputs.to(matrix), matrix, layer.bias).float()


def _widened_product(layer: Any, inputs: Tensor) -> Tensor:
    """Multiply in float32, by a few of the matrix's rows at a time so that it is never copied."""
    matrix = _matrix(layer)
    inputs = inputs.to(matrix.device, torch.float32)
    at_once = _WIDENED_ON_A_CPU if matrix.device.type == "cpu" else _WIDENED_ON_A_GPU
    rows = max(at_once // matrix.shape[1], 512)
    output = inputs.new_empty(*inputs.shape[:-1], len(matrix))
    for first in range(0, len(matrix), rows):
        output[..., first : first + rows] = linear(inputs, matrix[first : first + rows].float())
    return output if layer.bias is None else output.add_(layer.bias)


class _HalfCache(DynamicCache):
    """transformers' cache, holding keys and values in 16 bits for a model that computes in 32."""

    def update(self, keys: Tensor, values: Tensor, *more: Any, **options: Any) -> Any:
        held = super().update(for_half_cache(keys), for_half_cache(values), *more, **options)
        return _cast(keys.dtype, held)


def _with_half_cache(model: Any, given: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    if options.get("use_cache") and options.get("cache") is None:
        options = options | {"cache": _HalfCache(config=model.config)}
    elif type(options.get("cache")) is DynamicCache:  # From `generate`, which holds on to it.
        options["cache"].__class__ = _HalfCache
    return given, options


@torch.inference_mode()
def _runs(model: Any) -> bool:
    """Return whether the model reads a text, and then one more token, and gives finite logits."""
    ids = torch.tensor([[11, 12, 13]], device=model.device)
    cache = model(input_ids=ids, use_cache=True).get("cache")
    logits = model(input_ids=ids[:, :1], cache=cache, use_cache=True).logits
    return bool(logits.isfinite().all())
