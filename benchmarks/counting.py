"""Count what a training step asks of the host, from one step of the optimiser to the next."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

KEYS = ("operators", "attention_calls", "host_syncs")
# On a GPU these wait for a value. With everything on the CPU, the methods dispatch no operator.
_READING_OPERATORS = {
    *("_local_scalar_dense", "equal", "nonzero", "masked_select", "bincount"),
    *("_unique2", "unique_dim", "unique_consecutive", "repeat_interleave"),
}
_READING_METHODS = {"cpu", "numpy", "tolist", "__array__"}


class _Enough(Exception):
    """Ends a training run once its steps are counted."""


class _Operators(TorchDispatchMode):
    def __init__(self, counts: Counter[str]) -> None:
        super().__init__()
        self.counts = counts

    def __torch_dispatch__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = func.overloadpacket.__name__
        selects_by_mask = name in ("index", "index_put", "index_put_") and any(
            index is not None and index.dtype == torch.bool for index in args[1]
        )
        self.counts["operators"] += 1
        self.counts["host_syncs"] += name in _READING_OPERATORS or selects_by_mask
        return func(*args, **(kwargs or {}))


class _Functions(TorchFunctionMode):
    def __init__(self, counts: Counter[str]) -> None:
        super().__init__()
        self.counts = counts

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.counts["attention_calls"] += func is torch.nn.functional.scaled_dot_product_attention
        self.counts["host_syncs"] += getattr(func, "__name__", "") in _READING_METHODS
        return func(*args, **(kwargs or {}))


def count_steps(train: Callable[[], object], steps: int) -> dict[str, int]:
    """The highest counts of `steps` steps of a run. The first, which sets things up, is not one."""
    counts: Counter[str] = Counter()
    finished: list[Counter[str]] = []

    def step_ended(*_: Any) -> None:
        finished.append(counts.copy())
        counts.clear()
        if len(finished) > steps:
            raise _Enough

    hook = register_optimizer_step_post_hook(step_ended)
    with hook, _Functions(counts), _Operators(counts), suppress(_Enough):
        train()
    return {key: max(step[key] for step in finished[1:]) for key in KEYS}
