"""Budget the memory of a cache, and turn running out of memory into a message."""

from collections import Counter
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
    if len(set(getattr(model, "hf_device_map", {}).values())) > 1:
        return _left_on_cards(model) // 2
    weights = model.get_memory_footprint()
    if model.device.type == "cuda":
        return (card_bytes(model.device) - weights) // 2
    return min((psutil.virtual_memory().total - weights) // 2, max(weights, _ENOUGH_ON_A_HOST))


def _left_on_cards(model: Any) -> int:
    """Return the size of a cache that would fill one of the cards that a model is spread over.

    A layer's cache lies beside its weights, so a card holds its layers' share of it.
    """
    ends = [model.get_input_embeddings(), model.get_output_embeddings()]
    of_no_layer = {id(end.weight) for end in ends if end is not None}
    weights, of_layers = Counter[torch.device](), Counter[torch.device]()
    for weight in model.parameters():
        weights[weight.device] += weight.nbytes
        if weight.dim() > 1 and id(weight) not in of_no_layer:
            of_layers[weight.device] += weight.nbytes
    return min(
        (card_bytes(card) - weights[card]) * of_layers.total() // its_layers
        for card, its_layers in of_layers.items()
    )


def card_bytes(card: torch.device | int) -> int:
    """Return all the memory that a CUDA GPU has."""
    return torch.cuda.get_device_properties(card).total_memory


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
