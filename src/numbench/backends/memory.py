"""Budget the memory of a cache, and turn running out of memory into a message."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
import torch

from numbench.io.errors import UserError

_MAKE_ROOM = (
    "If other programs or stages share the GPU, stop them or lower --jobs. "
    "NUMBENCH_DEVICE=cpu leaves it unused."
)
MODEL_TOO_LARGE = "the model does not fit in memory. Name a smaller one."
SEQUENCE_TOO_LARGE = "one sequence does not fit in memory. Lower the `window`."
_ENOUGH_ON_A_HOST = 4 * 2**30  # Bytes of cache.


def cache_bytes(model: Any) -> int:
    """Return the bytes that a model's cache may take: half of what its weights leave.

    A CPU gains nothing from more rows once a step reads more cache than weights, so it gets less.
    What is free at the moment has no say, or two runs would differ in their batches and rounding.
    """
    weights = model.get_memory_footprint()
    if model.device.type == "cuda":
        return (torch.cuda.get_device_properties(model.device).total_memory - weights) // 2
    return min((psutil.virtual_memory().total - weights) // 2, max(weights, _ENOUGH_ON_A_HOST))


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether an error means that memory ran out. Only CUDA has a type for that."""
    words = ("out of memory", "can't allocate memory", "CUBLAS_STATUS_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(
        phrase in str(error) for phrase in words
    )


def full_memory(problem: str) -> UserError:
    """Return the error for a lack of memory. `problem` says what did not fit, and the mend."""
    return UserError(f"{problem} {_MAKE_ROOM}")


@contextmanager
def explaining_full_memory(problem: str = MODEL_TOO_LARGE) -> Iterator[None]:
    """Turn a lack of memory into one message. It can decorate a function too."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise full_memory(problem) from None
