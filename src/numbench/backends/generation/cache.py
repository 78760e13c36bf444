"""A key-value cache for rows that grow at different rates.

Rows of like length share a block, so a long row makes no short one take more memory or time.
Keys and values are stacked, as [2, heads, tokens, width], and in a block each row has a slot:
[2, slots, heads, capacity, width].
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

_LEAST_CAPACITY = 64
_DOUBLED_UP_TO = 1024  # Larger capacities are multiples of this.
_SPARE_TOKENS = 512  # In a block's empty slots, so that it is not copied whenever a row joins.


def capacity_for(tokens: int) -> int:
    """Return the size of the smallest slot that holds this many tokens."""
    if tokens > _DOUBLED_UP_TO:
        return _rounded_up(tokens, _DOUBLED_UP_TO)
    return max(1 << (tokens - 1).bit_length(), _LEAST_CAPACITY)


def tokens_allocated(capacities: Iterable[int]) -> int:
    """Return how many tokens the blocks allocate for rows of these capacities."""
    return sum(size * _slots_for(rows, size) for size, rows in Counter(capacities).items())


def _slots_for(rows: int, capacity: int) -> int:
    return _rounded_up(rows, max(_SPARE_TOKENS // capacity, 1))


def _rounded_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


class Place(NamedTuple):
    """Where a row's keys and values are: a block, which its capacity names, and a slot in it."""

    capacity: int
    slot: int


class Move(NamedTuple):
    """Rows that are copied from slots of one block to slots of the same or of a larger one."""

    source: int
    source_slots: Tensor
    target_slots: Tensor


@dataclass
class Arrangement:
    """The place of each row in the cache for one pass, and the moves that put it there."""

    places: dict[Hashable, Place] = field(default_factory=dict)
    moves: dict[int, list[Move]] = field(default_factory=dict)  # By the block that they lead to.
    slots: dict[int, int] = field(default_factory=dict)  # How many each block has.

    def followed_by(
        self, capacities: Mapping[Hashable, int], device: torch.device
    ) -> "Arrangement":
        """Return the next arrangement of these rows, with few moves. New rows come last."""
        rows_of = defaultdict(list)
        for row, capacity in capacities.items():
            rows_of[capacity].append(row)
        following = Arrangement()
        for capacity, rows in rows_of.items():
            held = [row for row in rows if row in self.places]
            new = [row for row in rows if row not in self.places]
            following.moves[capacity] = self._fill(capacity, held, following.places, device)
            following.places |= {x: Place(capacity, at) for at, x in enumerate(new, len(held))}
            following.slots[capacity] = _slots_for(len(rows), capacity)
        return following

    def _fill(
        self,
        capacity: int,
        rows: Sequence[Hashable],
        places: dict[Hashable, Place],
        device: torch.device,
    ) -> list[Move]:
        """Put rows in a block's first slots, and return the moves. A row already there stays."""
        wanted = {Place(capacity, slot) for slot in range(len(rows))}
        free = iter(sorted(wanted - {self.places[row] for row in rows}))
        slots_from = defaultdict(list)
        for row in rows:
            places[row] = old = self.places[row]
            if old not in wanted:
                places[row] = next(free)
                slots_from[old.capacity].append((old.slot, places[row].slot))
        return [
            Move(source, *torch.tensor(slots, device=device).T)
            for source, slots in slots_from.items()
        ]


@dataclass
class LayerCache:
    """One layer's keys and values: those of the shared prefixes, and each row's own."""

    shared: Tensor
    blocks: dict[int, Tensor] = field(default_factory=dict)  # By capacity.

    def rearrange(self, arrangement: Arrangement) -> None:
        """Move the rows to their new places, and free the room that none needs."""
        before, self.blocks = self.blocks, {}
        _, heads, _, width = self.shared.shape
        # The largest come first, so a row is copied out of its slot before another takes that.
        for capacity, slots in sorted(arrangement.slots.items(), reverse=True):
            block = old = before.get(capacity)
            if block is None or block.shape[1] != slots:
                block = self.shared.new_zeros(2, slots, heads, capacity, width)
                if old is not None:
                    block[:, : old.shape[1]] = old[:, :slots]
            for source, *indices in arrangement.moves[capacity]:
                source_slots, target_slots = (each.to(block.device) for each in indices)
                block[:, target_slots, :, :source] = before[source][:, source_slots]
            self.blocks[capacity] = block
