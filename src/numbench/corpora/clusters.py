"""Join the groups of near-duplicates, in about two bytes of memory for each character of text.

Two similar texts share one of their rarest few word pairs, so only texts that do are compared.
"""

import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from tqdm import tqdm

from numbench.corpora.near_duplicates import SIMILAR, word_pairs

_MOST_COMPARED = 50  # Of the texts that share a pair, so that a template is not quadratic work.
_BATCH = 2**16  # Word pairs.
_PAIR_BITS = 28
_MOST_COUNTERS = 2**24
_PROGRESS: dict[str, Any] = {"unit": " rows", "delay": 3, "mininterval": 2, "leave": False}


def merge_groups(texts: Iterable[str], groups: Sequence[str]) -> list[str]:
    """Return each row's group, with groups of near-duplicates joined under their least key."""
    if not groups:
        return []
    _, first_rows, group_of = np.unique(
        np.array(groups, "S"), return_index=True, return_inverse=True
    )
    index = _PairIndex(tqdm(texts, "word pairs", len(groups), **_PROGRESS), group_of)
    parents = np.arange(len(first_rows))
    with tqdm(desc="near-duplicates", total=len(groups), **_PROGRESS) as progress:
        for start, end in index.batches():
            for rows, others in _in_rounds(*index.candidates(start, end)):
                apart = _roots(parents, group_of[rows]) != _roots(parents, group_of[others])
                for row, other in zip(rows[apart].tolist(), others[apart].tolist(), strict=True):
                    one, two = _root(parents, group_of[row]), _root(parents, group_of[other])
                    if one != two and index.are_similar(row, other):
                        parents[max(one, two)] = min(one, two)
            progress.update(end - start)
    return [groups[row] for row in first_rows[_roots(parents, group_of)]]


class _PairIndex:
    """The hashes of every text's word pairs, and a sorted entry for each of its rarest pairs.

    An entry's bits hold the pair, the text's next rarest pair, and the rank of its group. So among
    many texts with a pair the most alike lie together, and the file's order plays no part.
    """

    def __init__(self, texts: Iterable[str], group_of: np.ndarray) -> None:
        hashes, ends = array("I"), array("q", [0])
        for text in texts:
            hashes.extend({zlib.crc32(x.encode("utf-8", "replace")) for x in word_pairs(text)})
            ends.append(len(hashes))
        self._pairs, self._ends = np.frombuffer(hashes, np.uint32), np.frombuffer(ends, np.int64)
        self._sizes = np.diff(self._ends)
        self._row_at = np.argsort(group_of, kind="stable")
        self._rank = np.argsort(self._row_at).astype(np.uint64)
        self._rank_bits = len(group_of).bit_length()
        # Pairs can share a counter: any order is sound, so long as every text has the same one.
        self._counts = np.zeros(min(_MOST_COUNTERS, 8 << len(hashes).bit_length()), np.uint32)
        self._sketches = np.zeros((len(group_of), 4), np.uint64)
        for start, end in self.batches():
            rows, pairs = self._pairs_of(start, end)
            np.add.at(self._counts, pairs % len(self._counts), np.uint32(1))
            np.bitwise_xor.at(self._sketches, (rows, pairs >> 30), 1 << (pairs >> 24 & 63))
        entries = array("Q")
        for start, end in self.batches():
            entries.frombytes(self._entries_of(start, end)[1].tobytes())
        self._entries = np.frombuffer(entries, np.uint64)
        self._entries.sort()

    def batches(self) -> Iterator[tuple[int, int]]:
        """Return ranges of rows that each hold about `_BATCH` word pairs."""
        starts = np.searchsorted(self._ends, range(0, len(self._pairs), _BATCH))
        edges = np.unique(np.append(starts, len(self._sizes))).tolist()
        return pairwise(edges)

    def candidates(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """Return two parallel arrays: rows in the range, and rows that may be near-duplicates."""
        rows, entries = self._entries_of(start, end)
        below_pair = 64 - _PAIR_BITS
        own = np.searchsorted(self._entries, entries)
        first = np.searchsorted(self._entries, entries >> below_pair << below_pair)
        counts = np.minimum(own - first, _MOST_COMPARED)
        earlier = self._entries[np.repeat(own - 1, counts) - _ordinals(counts)]
        rows, others = np.repeat(rows, counts), self._row_at[earlier % (1 << self._rank_bits)]
        # Each pair that only one text has flips at most one bit between their sketches.
        flipped = np.bitwise_count(self._sketches[rows] ^ self._sketches[others]).sum(1)
        most = (self._sizes[rows] + self._sizes[others]) * (1 - SIMILAR) / (1 + SIMILAR)
        both = np.unique((rows * len(self._sizes) + others)[flipped <= most + 1e-9])
        return both // len(self._sizes), both % len(self._sizes)

    def are_similar(self, row: int, other: int) -> bool:
        one, two = (self._pairs[self._ends[at] : self._ends[at + 1]] for at in (row, other))
        shared = len(set(one.tolist()).intersection(two.tolist()))
        return shared >= SIMILAR * (len(one) + len(two) - shared) - 1e-9

    def _pairs_of(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        rows = np.repeat(np.arange(start, end), self._sizes[start:end])
        return rows, self._pairs[self._ends[start] : self._ends[end]].astype(np.uint64)

    def _entries_of(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        rows, pairs = self._pairs_of(start, end)
        counts = self._counts[pairs % len(self._counts)]
        order = np.lexsort((pairs, counts, rows))
        pairs, places, sizes = pairs[order], _ordinals(self._sizes[start:end]), self._sizes[rows]
        following = np.where(places + 1 < sizes, np.roll(pairs, -1), np.uint64(0))
        entries = pairs << (64 - _PAIR_BITS) | self._rank[rows]
        entries |= following % (1 << (64 - _PAIR_BITS - self._rank_bits)) << self._rank_bits
        kept = (places <= sizes - np.ceil(SIMILAR * sizes - 1e-9)) & (counts[order] > 1)
        return rows[kept], entries[kept]


def _ordinals(sizes: np.ndarray) -> np.ndarray:
    """Count from 0 within each of several runs: sizes of 2 and 3 give 0, 1, 0, 1, 2."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def _in_rounds(rows: np.ndarray, others: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the candidates in rounds: each row's first, then its next two, and so on.

    In a large cluster the first candidate joins a row to all the others, which then need no
    comparing.
    """
    rounds = np.log2(_ordinals(np.unique(rows, return_counts=True)[1]) + 1).astype(int)
    for number in range(rounds.max(initial=-1) + 1):
        yield rows[rounds == number], others[rounds == number]


def _root(parents: np.ndarray, group: int) -> int:
    """Find a group's root in the union-find forest, and shorten the path to it."""
    while (parent := parents[group]) != group:
        parents[group] = parents[parent]
        group = parents[group]
    return group


def _roots(parents: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Find the roots of many groups at once, and shorten the paths to them."""
    roots = parents[groups]
    while not np.array_equal(higher := parents[roots], roots):
        parents[roots] = parents[higher]
        roots = parents[roots]
    parents[groups] = roots
    return roots
