"""A batch for an encoder: its contents, and the tensors into which a layout packs them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import torch
from torch import Tensor


class TokenSequence(NamedTuple):
    """One sequence. An id of `~k` stands for the mean of the subwords in `compounds[k]`."""

    ids: np.ndarray
    read: np.ndarray  # The positions whose output is wanted.
    types: np.ndarray | None = None
    # For an encoding with features: a visible numeral's value at its first position, else NaN.
    values: np.ndarray | None = None


@dataclass
class Contents:
    """A batch's sequences, and the arrays that its loss needs, with one row for each target."""

    sequences: Sequence[TokenSequence]
    compounds: Sequence[Sequence[int]] = ()
    for_device: dict[str, np.ndarray] = field(default_factory=dict)
    for_host: dict[str, np.ndarray] = field(default_factory=dict)
    # An encoding's features, a row for each position. The first column is 1 at a visible numeral.
    features: np.ndarray | None = None


@dataclass
class Compounds:
    """The positions whose vector is a mean. Their subwords lie end to end, from `starts`."""

    positions: Tensor | None  # None: every position, a plain token being the mean of itself.
    subwords: Tensor
    starts: Tensor


@dataclass
class Batch:
    """The tensors of one step. `ids`, `positions` and `types` are flat, whatever the layout."""

    ids: Tensor
    positions: Tensor
    types: Tensor
    compounds: Compounds | None
    read: Tensor  # In the order of the sequences. A layout may add spare ones after them.
    arrangement: Any  # Where each sequence lies, in the terms of its layout.
    task: dict[str, Tensor]
    host: dict[str, np.ndarray]
    counted: Tensor | None = None  # 1 for a target and 0 for a spare one, if there can be any.
    features: Tensor | None = None  # `Contents.features`, with a row for each of `ids`.

    def to(self, device: torch.device) -> Self:
        """Return a copy of the batch on a device."""
        if device.type == "cuda":
            return self.map(lambda tensor: tensor.pin_memory().to(device, non_blocking=True))
        # On MPS, a copy that does not block can read a temporary tensor after it is freed.
        return self.map(lambda tensor: tensor.to(device))

    def map(self, change: Callable[[Tensor], Tensor]) -> Self:
        """Return a copy of the batch with `change` applied to every tensor."""
        return _map_tensors(self, change)

    def tensors(self) -> list[Tensor]:
        """Return every tensor, in an order that is the same for all batches of a task."""
        found: list[Tensor] = []

        def note(tensor: Tensor) -> Tensor:
            found.append(tensor)
            return tensor

        self.map(note)
        return found

    def shape(self) -> tuple[tuple[int, ...], ...]:
        """Return the shapes of all its tensors. Batches that agree can share a CUDA graph."""
        return tuple(tuple(tensor.shape) for tensor in self.tensors())


class Layout(Protocol):
    """A way to lay out the sequences of a batch."""

    @property
    def targets(self) -> int | None:
        """The fixed number to which each batch's targets are padded, or None for no padding."""

    def pack(self, contents: Contents) -> Batch: ...


def token_types(sequence: TokenSequence) -> np.ndarray:
    return np.zeros_like(sequence.ids) if sequence.types is None else sequence.types


def int64_tensor(values: np.ndarray | list[int]) -> Tensor:
    return torch.from_numpy(np.asarray(values, dtype=np.int64))


def as_tensors(arrays: Mapping[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _map_tensors(value: Any, change: Callable[[Tensor], Tensor]) -> Any:
    """Apply `change` to every tensor, however deep in lists, dicts and dataclasses."""
    if isinstance(value, Tensor):
        return change(value)
    if isinstance(value, list):
        return [_map_tensors(member, change) for member in value]
    if isinstance(value, dict):
        return {key: _map_tensors(member, change) for key, member in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        names = [member.name for member in fields(value)]
        return replace(
            value, **{name: _map_tensors(getattr(value, name), change) for name in names}
        )
    return value
