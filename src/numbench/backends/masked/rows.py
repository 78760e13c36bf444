"""A GPU's layout: sequences share rows, and all the batches of a run have a few fixed shapes.

A GPU does a step's arithmetic faster than the host can ask for it. So a little padding is a good
price for one attention call a layer, and for steps so alike that one can be recorded and replayed.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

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

MOST_WIDTHS = 10
_ALIGNMENT = 16  # Fused attention copies a mask whose width is not a multiple of this.
_NARROWEST, _WIDEST = 64, 1024  # The mean loads of a row that are considered.
# The width at which attention is taken to cost as much as the rest of a layer: an estimate.
_ATTENTION_BREAK_EVEN = 2048
_BATCHES_TRIED = 24


@dataclass
class InRows:
    """The number of the sequence at each place, [rows, width]. Padding has the number -1."""

    sequence_at: Tensor


@dataclass(frozen=True)
class FixedRows:
    """Packs each batch into `rows` rows, of the smallest of `widths` that holds it."""

    rows: int
    widths: tuple[int, ...]
    targets: int | None = None

    @classmethod
    def plan(cls, batches: Sequence[np.ndarray], targets: int | None = None) -> Self:
        """Choose the layout for these batches, each given as the lengths of its sequences."""
        rows = _cheapest_rows(batches[:: -(-len(batches) // _BATCHES_TRIED)])
        needed = [_width_needed(lengths, rows) for lengths in batches]
        return cls(rows, _few_widths(needed), targets)

    def pack(self, contents: Contents) -> Batch:
        sequences = contents.sequences
        lengths = np.array([len(sequence.ids) for sequence in sequences])
        row_of, column_of, fullest = _deal(lengths, self.rows)
        width = min(width for width in self.widths if width >= fullest)
        size, starts = self.rows * width, row_of * width + column_of
        positions = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        places = np.repeat(starts, lengths) + positions

        def laid_out(values: np.ndarray, padding: int) -> np.ndarray:
            flat = np.full(size, padding, dtype=np.int64)
            flat[places] = values
            return flat

        tokens = np.concatenate([sequence.ids for sequence in sequences])
        # The padding is a token of the batch, since training keeps only the corpus's word vectors.
        ids = laid_out(tokens, tokens.max())
        types = laid_out(np.concatenate(list(map(token_types, sequences))), 0)
        sequence_at = laid_out(np.repeat(np.arange(len(lengths)), lengths), -1)
        read = np.concatenate([each.read + at for each, at in zip(sequences, starts, strict=True)])
        return Batch(
            ids=int64_tensor(ids),
            positions=int64_tensor(laid_out(positions, 0)),
            types=int64_tensor(types),
            compounds=_as_means(ids, contents.compounds) if contents.compounds else None,
            read=int64_tensor(np.concatenate([read, np.arange(len(read), size)])),
            arrangement=InRows(int64_tensor(sequence_at.reshape(self.rows, width))),
            task=as_tensors(self._with_spare_targets(contents.for_device)),
            host=self._with_spare_targets(contents.for_host),
            counted=self._counted(contents),
            features=_at_places(contents.features, places, size),
        )

    def _with_spare_targets(self, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Pad the targets to their fixed number with copies, whose loss is finite."""
        if self.targets is None:
            return arrays
        rows = np.arange(self.targets)
        return {name: array.take(rows, axis=0, mode="wrap") for name, array in arrays.items()}

    def _counted(self, contents: Contents) -> Tensor | None:
        if self.targets is None:
            return None
        real = len(next(iter(contents.for_device.values())))
        assert real <= self.targets
        return torch.from_numpy((np.arange(self.targets) < real).astype(np.float32))


def _at_places(features: np.ndarray | None, places: np.ndarray, size: int) -> Tensor | None:
    if features is None:
        return None
    padded = np.zeros((size, features.shape[1]), features.dtype)
    padded[places] = features
    return torch.from_numpy(padded)


def _deal(lengths: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Put each sequence, the longest first, in the emptiest row.

    Return the row and first column of each, and the load of the fullest row.
    """
    loads = [(0, row) for row in range(rows)]
    sizes = lengths.tolist()
    row_of, column_of = [0] * len(sizes), [0] * len(sizes)
    for index in np.argsort(-lengths, kind="stable").tolist():
        load, row = loads[0]
        row_of[index], column_of[index] = row, load
        heapq.heapreplace(loads, (load + sizes[index], row))
    return np.array(row_of), np.array(column_of), max(loads)[0]


def _width_needed(lengths: np.ndarray, rows: int) -> int:
    return -(-_deal(lengths, rows)[2] // _ALIGNMENT) * _ALIGNMENT


def _cheapest_rows(batches: Sequence[np.ndarray]) -> int:
    """Return the number of rows that costs least. Few rows pad less, but attention costs more."""

    def cost(rows: int) -> float:
        widths = np.array([_width_needed(lengths, rows) for lengths in batches])
        return float(np.sum(rows * widths * (1 + widths / _ATTENTION_BREAK_EVEN)))

    tokens = np.mean([lengths.sum() for lengths in batches])
    counts = np.geomspace(tokens / _WIDEST, tokens / _NARROWEST, 24).round()
    return min(sorted(set(counts.clip(1, max(map(len, batches))).astype(int).tolist())), key=cost)


def _few_widths(needed: Sequence[int]) -> tuple[int, ...]:
    """Return at most `MOST_WIDTHS` widths, merging first those that add the least padding."""
    widths, batches = np.unique(needed, return_counts=True)
    while len(widths) > MOST_WIDTHS:
        dropped = int(np.argmin(batches[:-1] * np.diff(widths)))
        batches[dropped + 1] += batches[dropped]
        widths, batches = np.delete(widths, dropped), np.delete(batches, dropped)
    return tuple(widths.tolist())


def _as_means(ids: np.ndarray, compounds: Sequence[Sequence[int]]) -> Compounds:
    """Express every position as a mean of subwords, with twice as many subwords as positions.

    Plain tokens make up that number by standing several times in their own mean. Only a batch of
    little but long numerals needs a higher multiple, and so another shape.
    """
    is_compound = ids < 0
    pieces = [compounds[~index] for index in ids[is_compound].tolist()]
    counts = np.ones_like(ids)
    counts[is_compound] = list(map(len, pieces))
    spare = max(2, -(-counts.sum() // len(ids))) * len(ids) - counts.sum()
    plain = np.flatnonzero(~is_compound)
    counts[plain] += spare // len(plain) + (np.arange(len(plain)) < spare % len(plain))
    subwords = np.repeat(ids, counts)
    subwords[subwords < 0] = [piece for word in pieces for piece in word]
    return Compounds(None, int64_tensor(subwords), int64_tensor(np.cumsum(counts) - counts))


def rows_forward(body: Any, words: Tensor, batch: Batch, takes_types: bool) -> Tensor:
    """Run the body's own forward pass on shared rows, and return its output, flattened.

    Each sequence has its own positions, and the attention mask keeps it to itself.
    """
    sequence_at = batch.arrangement.sequence_at
    positions = batch.positions.view_as(sequence_at)
    if first := first_position(body):
        positions = positions + first
    output = body(
        inputs_embeds=words.unflatten(0, sequence_at.shape),
        attention_mask=_attention_mask(body.config, sequence_at, words.dtype),
        position_ids=positions,
        **({"token_type_ids": batch.types.view_as(sequence_at)} if takes_types else {}),
    )
    return output.last_hidden_state.flatten(0, 1)


def first_position(body: Any) -> int:
    """Return the id of a text's first position. RoBERTa counts from after its padding id."""
    table = getattr(getattr(body, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return 0 if padding is None else padding + 1


def _attention_mask(config: Any, sequence_at: Tensor, dtype: torch.dtype) -> Any:
    """Return the attention mask, or one for each kind of layer if some have a sliding window."""
    device = sequence_at.device
    if torch.is_autocast_enabled(device.type):
        dtype = torch.get_autocast_dtype(device.type)

    def additive(hidden: Tensor) -> Tensor:
        # In attention's own form and precision, or every layer would convert it again.
        return torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, -torch.inf)

    apart = sequence_at[:, None, :, None] != sequence_at[:, None, None, :]
    if "sliding_attention" not in getattr(config, "layer_types", ()):
        return additive(apart)
    columns = torch.arange(sequence_at.shape[1], device=device)
    far = (columns[:, None] - columns).abs() > config.sliding_window
    return {"full_attention": additive(apart), "sliding_attention": additive(apart | far)}
