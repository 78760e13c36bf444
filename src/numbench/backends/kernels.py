"""Give a model's linear layers the fastest matrix product that torch has on this CPU.

torch multiplies float32 through MKL, which uses no AVX-512 on AMD's processors. oneDNN, which is
inside the same torch, does. Anywhere else the two are as fast, and the stock layers stay.

The choice follows from the machine and never from a timing, so a run repeats. Like the versions of
the libraries, it is in the provenance and in no fingerprint.
"""

import os
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from numbench.io.errors import UserError

Kernels = Literal["stock", "onednn"]
M = TypeVar("M", bound=nn.Module)
_VARIABLE = "NUMBENCH_KERNELS"
_PROCESSOR = Path("/proc/cpuinfo")
# oneDNN compiles a kernel for each new shape, in a millisecond, and every batch has its own number
# of rows. A layer with fewer weights, or a smaller product, would not repay that.
_FEWEST_WEIGHTS = 2**16
_FEWEST_MULTIPLICATIONS = 5 * 10**7
# It and torch's wrapper would each keep 1,024 of those kernels, which take up to a megabyte each.
_CACHE_SIZES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}


def chosen_kernels(device: torch.device) -> Kernels:
    """Name the float32 products that models on a device get. NUMBENCH_KERNELS can force either."""
    wanted = os.environ.get(_VARIABLE) or "auto"
    if wanted not in ("auto", "stock", "onednn"):
        raise UserError(f"{_VARIABLE} is '{wanted}'. Set it to auto, stock or onednn.")
    if device.type != "cpu" or wanted == "stock" or not torch.backends.mkldnn.is_available():
        return "stock"
    return "onednn" if wanted == "onednn" or _mkl_lacks_avx512() else "stock"


def with_fast_products(model: M, is_frozen: bool = False) -> M:
    """Switch the layers of a model that is on its device to the chosen kernels, and return it.

    The weights of a model that `is_frozen` are replaced by copies in oneDNN's own layout. That
    spares it a reordering in each pass, but it can then be neither trained nor saved.
    """
    shared = _shared_weights(model)
    for layer in model.modules():
        if not (fast := _FAST_LAYERS.get(type(layer))):
            continue
        weight: Any = layer.weight
        is_suited = weight.dtype == torch.float32 and weight.numel() >= _FEWEST_WEIGHTS
        if not is_suited or chosen_kernels(weight.device) != "onednn":
            continue
        for variable, size in _CACHE_SIZES.items():
            os.environ.setdefault(variable, size)  # They are read at the first product.
        layer.__class__ = fast
        # The word vectors are often the output layer's weights too. Those would be held twice.
        if is_frozen and id(weight) not in shared:
            _PackedLinear.take_over(layer)
    return model


def onednn_product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return `inputs @ weight.T + bias` from oneDNN, with no gradient."""
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class _Product(torch.autograd.Function):
    """oneDNN's product with its gradients, which are two more such products."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(inputs, weight)
        return onednn_product(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = context.saved_tensors
        of_inputs, of_weight, of_bias = context.needs_input_grad
        return (
            _Product.apply(gradient, weight.T, None) if of_inputs else None,
            _Product.apply(gradient.T, inputs.T, None) if of_weight else None,
            gradient.sum(0) if of_bias else None,
        )


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Do what `F.linear` does. Under autocast that is the faster one: bfloat16 has oneDNN."""
    is_plain = inputs.is_cpu and inputs.dtype == weight.dtype == torch.float32
    is_large = inputs.numel() * len(weight) >= _FEWEST_MULTIPLICATIONS
    if not (is_plain and is_large) or torch.is_autocast_enabled("cpu"):
        return nn.functional.linear(inputs, weight, bias)
    outputs = _Product.apply(inputs.reshape(-1, inputs.shape[-1]), weight, bias)
    return outputs.view(*inputs.shape[:-1], -1)


class _FastLinear(nn.Linear):
    def forward(self, inputs: Tensor) -> Tensor:
        return _linear(inputs, self.weight, self.bias)


class _FastConv1D(Conv1D):
    """GPT-2's linear layer, whose weights lie the other way round."""

    def forward(self, inputs: Tensor) -> Tensor:
        return _linear(inputs, self.weight.T, self.bias)


class _PackedLinear(nn.Module):
    """Either kind of layer, with its weights in a layout that only oneDNN can read."""

    packed: Tensor
    bias: Tensor | None
    unpacked_class: type[nn.Module]

    @classmethod
    def take_over(cls, layer: Any) -> None:
        """Turn a layer into one of these, and free its plain weights."""
        rows = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        packed = torch.ops.mkldnn._reorder_linear_weight(rows.detach().contiguous())
        del layer.weight
        layer.packed = nn.Parameter(packed, requires_grad=False)
        layer.unpacked_class, layer.__class__ = type(layer), cls

    @property
    def weight(self) -> Tensor:
        """The plain weights. A few models, such as T5, read them, and that layer keeps them."""
        layer: Any = self
        with torch.inference_mode(False):
            rows = self.packed.to_dense()
            plain = rows.T.contiguous() if issubclass(self.unpacked_class, Conv1D) else rows
            del layer.packed
            layer.__class__ = self.unpacked_class
            layer.weight = nn.Parameter(plain, requires_grad=False)
        return layer.weight

    def forward(self, inputs: Tensor) -> Tensor:
        if not inputs.numel():
            return inputs.new_empty(*inputs.shape[:-1], self.packed.shape[0])
        return onednn_product(inputs, self.packed, self.bias)


_FAST_LAYERS: dict[type[nn.Module], type[nn.Module]] = {
    nn.Linear: _FastLinear,
    Conv1D: _FastConv1D,
}


def _shared_weights(model: nn.Module) -> set[int]:
    """Return the id of each parameter that more than one module has."""
    counts = Counter(id(each) for _, each in model.named_parameters(remove_duplicate=False))
    return {key for key, count in counts.items() if count > 1}


@cache
def _mkl_lacks_avx512() -> bool:
    """Say whether this is a processor of AMD's with AVX-512, and torch multiplies through MKL."""
    is_amd = _PROCESSOR.is_file() and "AuthenticAMD" in _PROCESSOR.read_text(encoding="utf-8")
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_amd and has_avx512 and torch.backends.mkl.is_available()
