"""The CPU's layout: sequences lie end to end, so that no arithmetic is spent on padding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from numbench.backends.masked.batch import (
    Batch,
    Compounds,
    Contents,
    as_tensors,
    int64_tensor,
    token_types,
)

# A new bucket is begun when joining the last would add more padding than this many positions.
_PADDING_PER_BUCKET = 64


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
class InBuckets:
    """The buckets of all the positions of a batch, and those of the positions that are read."""

    tokens: Buckets
    reads: Buckets


class EndToEnd:
    """Packs sequences end to end, so that every batch has a shape of its own."""

    targets = None

    def pack(self, contents: Contents) -> Batch:
        sequences = contents.sequences
        lengths = np.array([len(sequence.ids) for sequence in sequences])
        starts = np.cumsum(lengths) - lengths
        ids = np.concatenate([sequence.ids for sequence in sequences])
        at = np.flatnonzero(ids < 0)
        pieces = [contents.compounds[~index] for index in ids[at]]
        ids[at] = [subwords[0] for subwords in pieces]
        compounds = Compounds(
            positions=int64_tensor(at),
            subwords=int64_tensor([piece for subwords in pieces for piece in subwords]),
            starts=int64_tensor(np.cumsum([0, *map(len, pieces)])[:-1]),
        )
        read = [sequence.read + start for sequence, start in zip(sequences, starts, strict=True)]
        groups = _group_by_length(lengths)
        return Batch(
            ids=int64_tensor(ids),
            positions=int64_tensor(np.arange(len(ids)) - np.repeat(starts, lengths)),
            types=int64_tensor(np.concatenate(list(map(token_types, sequences)))),
            compounds=compounds if pieces else None,
            read=int64_tensor(np.concatenate(read)),
            arrangement=InBuckets(
                _buckets(lengths, groups), _buckets(np.array(list(map(len, read))), groups)
            ),
            task=as_tensors(contents.for_device),
            host=contents.for_host,
            features=None if contents.features is None else torch.from_numpy(contents.features),
        )


def _group_by_length(lengths: np.ndarray) -> list[list[int]]:
    """Return the indices of the sequences in each bucket, the longest first."""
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
    """Return the indices that move rows of these lengths into padded `groups`, and back."""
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
        take=None if in_place else int64_tensor(take),
        back=None if in_place else int64_tensor(back),
    )
