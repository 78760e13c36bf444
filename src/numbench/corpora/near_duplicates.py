"""Texts that are all but identical: they share four fifths of their pairs of adjacent words."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

SIMILAR = 0.8  # Jaccard's index.
# The most texts compared for one word pair, so that a template is not quadratic work.
_MOST_COMPARED = 50
_PROGRESS: dict[str, Any] = {"delay": 3, "mininterval": 2, "leave": False}
_WORD = re.compile(r"\w+")


def near_duplicates_of(known: Sequence[str], texts: Sequence[str]) -> list[bool]:
    """Return, for each of `texts`, whether it is a near-duplicate of a `known` text."""
    index = _Index([*known, *texts])
    for row in range(len(known)):
        index.add(row)
    rows = tqdm(range(len(known), len(index.pairs)), "near-duplicates", **_PROGRESS)
    return [next(index.similar_to(row), None) is not None for row in rows]


class _Index:
    """An index of texts by their rarest word pairs, one of which two similar texts must share."""

    def __init__(self, texts: Sequence[str]) -> None:
        hashes, ends = array("q"), []
        for text in tqdm(texts, "word pairs", **_PROGRESS):
            hashes.extend(map(hash, word_pairs(text)))
            ends.append(len(hashes))
        # Numbered in the order that they come, so that the hashes' seed plays no part.
        numbers = pd.factorize(np.frombuffer(hashes, np.int64), size_hint=1)[0].astype(np.int32)
        self.pairs = [numbers[start:end] for start, end in pairwise([0, *ends])]
        self._counts = np.bincount(numbers)
        self._rows_with: dict[int, list[int]] = defaultdict(list)

    def add(self, row: int) -> None:
        for pair in self._rarest(row):
            self._rows_with[pair].append(row)

    def similar_to(self, row: int) -> Iterator[int]:
        """Yield the added rows that are near-duplicates of `row`."""
        own = set(self.pairs[row].tolist())
        sharing = (self._rows_with.get(pair, [])[-_MOST_COMPARED:] for pair in self._rarest(row))
        for other in set().union(*sharing):
            shared = len(own.intersection(self.pairs[other].tolist()))
            if shared >= SIMILAR * (len(own) + len(self.pairs[other]) - shared) - 1e-9:
                yield other

    def _rarest(self, row: int) -> list[int]:
        pairs = self.pairs[row]
        needed = len(pairs) - math.ceil(SIMILAR * len(pairs) - 1e-9) + 1
        rarest = pairs[np.lexsort((pairs, self._counts[pairs]))[:needed]]
        return rarest[self._counts[rarest] > 1].tolist()


def word_pairs(text: str) -> list[str]:
    """Return a text's distinct pairs of adjacent words. A shorter text is its own only pair."""
    words = _WORD.findall(text.lower())
    return list(dict.fromkeys(map(" ".join, pairwise(words)))) or [" ".join(words) or text]
