"""A device that computes on the CPU and has the rules of Apple's: no float64, no mixed placement.

It is a tensor subclass on torch's PrivateUse1 back end. That cannot be unregistered, so `install`
is for a process of its own.
"""

from collections import Counter
from types import SimpleNamespace

import torch
from torch.utils._pytree import tree_leaves, tree_map
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

NAME = "standin"
CHOSEN = f"{NAME}:0"
CALLS = Counter()  # Of each operator on the device.
aten = torch.ops.aten
_INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
_LIBRARY = torch.library.Library("aten", "IMPL")


class Refused(BaseException):
    """No Exception, so that code which falls back on a failure cannot hide it."""


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        if held.dtype == torch.float64:
            raise Refused("float64 on the device")
        with torch.inference_mode(held.is_inference()):
            tensor = cls._make_wrapper_subclass(
                cls, held.shape, held.stride(), held.storage_offset(),
                dtype=held.dtype, device=torch.device(NAME, 0),
            )  # fmt: skip
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"OnDevice({self.held})"

    def tolist(self):
        return self.held.tolist()

    @classmethod
    def __torch_dispatch__(cls, operator, types, arguments=(), keywords=None):
        keywords = dict(keywords or {})
        if operator.overloadpacket is aten.to:  # In inference mode it arrives in all its forms.
            return operator.decompose(*arguments, **keywords)
        CALLS[operator.overloadpacket.__name__] += 1
        _refuse_mixed_placement(operator, arguments, keywords)
        stays = torch.device(keywords.get("device") or NAME).type == NAME
        if "device" in keywords:
            keywords["device"] = torch.device("cpu")
        given = {}

        def unwrap(value):
            if not isinstance(value, torch.Tensor):
                return value
            held = getattr(value, "held", value)
            given[id(held)] = value
            return held

        def wrap(value):
            if not isinstance(value, torch.Tensor) or not stays:
                return value
            if (same := given.get(id(value))) is None:
                return cls(value)
            if (same.shape, same.stride()) != (value.shape, value.stride()):  # As by resize_.
                with torch._C._DisableTorchDispatch():
                    same.data = cls(value)
            return same

        return tree_map(wrap, operator(*tree_map(unwrap, arguments), **tree_map(unwrap, keywords)))


def _refuse_mixed_placement(operator, arguments, keywords):
    """As on a real device, copies, single numbers and indices may come from the host."""
    if operator is aten.copy_.default:
        return
    if operator.overloadpacket in _INDEXING and isinstance(arguments[0], OnDevice):
        arguments = (arguments[0], *arguments[2:])
    for value in tree_leaves((arguments, keywords)):
        if isinstance(value, torch.Tensor) and not isinstance(value, OnDevice) and value.dim():
            raise Refused(f"{operator} got tensors on the device and on the host")


def _made_on_the_device(operator):
    def make(*arguments, **keywords):
        return OnDevice(operator(*arguments, **keywords | {"device": "cpu"}))

    return make


def _copy(source, target, non_blocking=False):
    """torch.tensor(..., device=...) goes round the subclass."""
    getattr(target, "held", target).copy_(getattr(source, "held", source))
    return target


def install():
    """Register the device, and have numbench choose it. Call this before importing the rest."""
    module = SimpleNamespace(
        is_available=lambda: True,
        is_initialized=lambda: True,
        _is_in_bad_fork=lambda: False,
        device_count=lambda: 1,
        current_device=lambda: 0,
        manual_seed=lambda seed: None,
        manual_seed_all=lambda seed: None,
        get_amp_supported_dtype=lambda: [torch.bfloat16],
    )
    _setup_privateuseone_for_python_backend(NAME, module)
    for operator in (
        *(aten.empty.memory_format, aten.empty_strided.default),
        *(aten.arange.default, aten.arange.start, aten.arange.start_step),
    ):
        _LIBRARY.impl(operator, _made_on_the_device(operator), "PrivateUse1")
    _LIBRARY.impl(aten._copy_from.default, _copy, "PrivateUse1")
    torch.__future__.set_swap_module_params_on_conversion(True)  # Or tied weights come apart.
    torch.autograd.set_multithreading_enabled(False)

    from numbench.backends import device

    device.choose_device = lambda: torch.device(CHOSEN)
