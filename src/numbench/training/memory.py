"""Telling that memory has run out, and saying what to do about it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from numbench.io.errors import UserError

_SHARED = "If other stages share the device, lower --jobs."


def is_out_of_memory(error: RuntimeError) -> bool:
    """Whether memory ran out. Only CUDA's allocator has an exception for it; others use words."""
    words = ("out of memory", "can't allocate memory", "CUBLAS_STATUS_ALLOC_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(
        phrase in str(error) for phrase in words
    )


def one_sequence_is_too_large() -> UserError:
    return UserError(
        f"one sequence does not fit in memory. Lower `window` in params.yaml. {_SHARED}"
    )


@contextmanager
def explaining_full_memory() -> Iterator[None]:
    """Give a message where memory runs out and no batch can be split."""
    try:
        yield
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise UserError(
            f"the model and its optimiser do not fit in memory. {_SHARED} "
            "The next run resumes from the last checkpoint."
        ) from None
