"""Telling that memory has run out, and saying what to do about it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from numbench.io.errors import UserError

_MAKE_ROOM = (
    "If other programs or stages share the GPU, stop them or lower --jobs. "
    "NUMBENCH_DEVICE=cpu leaves it unused."
)
MODEL_TOO_LARGE = "the model does not fit in memory. Name a smaller one."
SEQUENCE_TOO_LARGE = "one sequence does not fit in memory. Lower the `window`."


def is_out_of_memory(error: BaseException) -> bool:
    """Whether memory ran out. Only CUDA's allocator has an exception for it; others use words."""
    words = ("out of memory", "can't allocate memory", "CUBLAS_STATUS_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(
        phrase in str(error) for phrase in words
    )


def full_memory(problem: str) -> UserError:
    """The error for a `problem`, which says what did not fit and how to make that smaller."""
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
