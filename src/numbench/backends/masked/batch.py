"""A batch without padding: its sequences lie end to end in one row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

# A new bucket is begun when joining the last would add more padding than this many positions.
_PADDING_PER_BUCKET = 64


class TokenSequence(NamedTuple):
    """One sequence. An id of `~k` stands for the mean of the subwords in `compounds[k]`."""

    ids: np.ndarray
    read: np.ndarray  # The positions whose output is wanted.
    types: np.ndarray | None = None


@dataclass
class Buckets:
    """Moves rows to padded buckets of sequences of similar length, for attention, and back."""

    shapes: list[tuple[int, int]]
    present: list[Tensor | None]  # None where a bucket has no padding.
    take: Tensor | None  # None where the rows already lie as the buckets need them.
    back: Tensor | None

    def spread(self, rows: Tensor) -> list[Tensor]:
        """Turn [rows, ...] into one [sequences, longest, ...] tensor for each bucket."""
        slots = rows if self.take is None else rows.index_select(0, self.take)
        parts = slots.split([count * width for count, width in self.shapes])
        return [part.unflatten(0, shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def collect(self, buckets: Sequence[Tensor]) -> Tensor:
        """Undo `spread`, and drop the padding."""
        flat = [bucket.flatten(0, 1) for bucket in buckets]
        slots = torch.cat(flat) if len(flat) > 1 else flat[0]
        return slots if self.back is None else slots.index_select(0, self.back)


@dataclass
class Batch:
    """The inputs of one step. `tokens` buckets every position, and `reads` those that are read."""

    ids: Tensor
    compound_positions: Tensor
    compound_pieces: Tensor
    compound_offsets: Tensor
    positions: Tensor
    types: Tensor
    read: Tensor
    tokens: Buckets
    reads: Buckets
    task: dict[str, Any] = field(default_factory=dict)  # Arrays stay on the CPU; tensors move.

    def to(self, device: torch.device) -> Self:
        """A copy on a device."""
        if device.type == "cpu":
            return self
        return _map_tensors(self, lambda tensor: tensor.to(device, non_blocking=True))

    def pin_memory(self) -> Self:
        """A copy in page-locked memory. DataLoader calls this."""
        return _map_tensors(self, Tensor.pin_memory)


def pack(
    items: Sequence[TokenSequence], compounds: Sequence[Sequence[int]] = (), **task: Any
) -> Batch:
    """Lay sequences end to end. `task` is whatever the loss needs besides, such as the answers."""
    lengths = np.array([len(item.ids) for item in items])
    starts = np.cumsum(lengths) - lengths
    ids = np.concatenate([item.ids for item in items])
    compound_positions = np.flatnonzero(ids < 0)
    pieces = [compounds[~index] for index in ids[compound_positions]]
    ids[compound_positions] = [subwords[0] for subwords in pieces]
    types = [np.zeros_like(item.ids) if item.types is None else item.types for item in items]
    read = [item.read + start for item, start in zip(items, starts, strict=True)]
    groups = _group_by_length(lengths)
    return Batch(
        ids=_int64_tensor(ids),
        compound_positions=_int64_tensor(compound_positions),
        compound_pieces=_int64_tensor([piece for subwords in pieces for piece in subwords]),
        compound_offsets=_int64_tensor(np.cumsum([0, *map(len, pieces)])[:-1]),
        positions=_int64_tensor(np.arange(len(ids)) - np.repeat(starts, lengths)),
        types=_int64_tensor(np.concatenate(types)),
        read=_int64_tensor(np.concatenate(read)),
        tokens=_buckets(lengths, groups),
        reads=_buckets(np.array([len(item.read) for item in items]), groups),
        task=task,
    )


def _group_by_length(lengths: np.ndarray) -> list[list[int]]:
    """The indices of the sequences in each bucket, the longest first."""
    groups: list[list[int]] = []
    padding = 0
    for index in np.argsort(-lengths, kind="stable").tolist():
        if groups:
            padding += lengths[groups[-1][0]] - lengths[index]
        if not groups or padding > _PADDING_PER_BUCKET:
            groups.append([])
            padding = 0
        groups[-1].append(index)
    return groups


def _buckets(lengths: np.ndarray, groups: list[list[int]]) -> Buckets:
    """The indices that move rows of these lengths into padded `groups`, and back."""
    starts = np.cumsum(lengths) - lengths
    present = [np.arange(lengths[group].max()) < lengths[group][:, None] for group in groups]
    rows = [
        np.where(mask, starts[group][:, None] + np.arange(mask.shape[1]), 0)
        for group, mask in zip(groups, present, strict=True)
    ]
    take = np.concatenate([bucket.ravel() for bucket in rows])
    real = np.flatnonzero(np.concatenate([mask.ravel() for mask in present]))
    back = np.empty_like(real)
    back[take[real]] = real
    in_place = np.array_equal(take, np.arange(len(real)))
    return Buckets(
        shapes=[mask.shape for mask in present],
        present=[None if mask.all() else torch.from_numpy(mask) for mask in present],
        take=None if in_place else _int64_tensor(take),
        back=None if in_place else _int64_tensor(back),
    )


def _int64_tensor(values: np.ndarray | list[int]) -> Tensor:
    return torch.from_numpy(np.asarray(values, dtype=np.int64))


def _map_tensors(value: Any, move: Callable[[Tensor], Tensor]) -> Any:
    """Apply `move` to every tensor, however deep in lists, dicts and dataclasses."""
    if isinstance(value, Tensor):
        return move(value)
    if isinstance(value, list):
        return [_map_tensors(member, move) for member in value]
    if isinstance(value, dict):
        return {key: _map_tensors(member, move) for key, member in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        moved = {
            member.name: _map_tensors(getattr(value, member.name), move) for member in fields(value)
        }
        return replace(value, **moved)
    return value
