"""Passages tokenised once, and cut to a window round the masks for each example."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from numbench.backends.masked.batch import Batch, TokenSequence, pack
from numbench.backends.masked.tokens import SlotTokenizer
from numbench.encodings.mean import assign_ids
from numbench.io.files import digest_text
from numbench.text import Numeral

_NEIGHBOURS = np.array([-2, -1, 1, 2])


class Passage(NamedTuple):
    """A passage's token ids, in which each numeral takes one position."""

    ids: np.ndarray
    slots: np.ndarray  # The position of each numeral.
    values: np.ndarray
    key: int  # A hash of the text.


class _View(NamedTuple):
    """What the masks of one sequence can see. Numerals are named by their place in the passage."""

    sequence: TokenSequence
    shown_values: np.ndarray
    masked: np.ndarray
    shown: np.ndarray
    first_read: int  # Where the sequence's outputs begin among those of the batch.


class NumeralExamples:
    """The sequences of the prediction study. Each is a passage with some numerals masked."""

    def __init__(
        self,
        tokenizer: SlotTokenizer,
        texts: Sequence[str],
        numerals: Sequence[Sequence[Numeral]],
        masked: Sequence[tuple[int, int]],
        window: int,
        masks_per_pass: int = 1,
        with_visible: bool = False,
    ) -> None:
        self.tokenizer, self.with_visible = tokenizer, with_visible
        self.room = tokenizer.room(window)
        self.compounds: list[list[int]] = []
        self.passages = self._tokenize(texts, numerals)
        # Each is a passage's index, and the ordinals of the numerals that it masks.
        self.sequences = self._group(masked, masks_per_pass)
        sizes = [min(len(self.passages[index].ids), self.room) for index, _ in self.sequences]
        self.lengths = np.array(sizes) + len(tokenizer.opening) + len(tokenizer.closing)
        self.targets = np.array([len(ordinals) for _, ordinals in self.sequences])

    def _tokenize(
        self, texts: Sequence[str], numerals: Sequence[Sequence[Numeral]]
    ) -> list[Passage]:
        """Tokenise each passage, and give each of its numerals one id."""
        written = [
            [
                (" " if text[numeral.start - 1 : numeral.start].isspace() else "") + numeral.text
                for numeral in found
            ]
            for text, found in zip(texts, numerals, strict=True)
        ]
        words = sorted({word for found in written for word in found})
        word_ids, self.compounds = assign_ids(self.tokenizer.pieces(words))
        id_of = dict(zip(words, word_ids, strict=True))
        spans = [[(numeral.start, numeral.end) for numeral in found] for found in numerals]
        passages = []
        for index, (ids, slots, _) in enumerate(self.tokenizer.tokenize(texts, spans)):
            ids[slots] = [id_of[word] for word in written[index]]
            values = np.array([numeral.value for numeral in numerals[index]])
            passages.append(Passage(ids, slots, values, int(digest_text(texts[index]), 16) >> 1))
        return passages

    def _group(self, masked: Sequence[tuple[int, int]], most: int) -> list[tuple[int, list[int]]]:
        """Deal the masks into sequences of at most `most`, so that neighbours stay visible."""
        if most == 1:
            return [(index, [ordinal]) for index, ordinal in masked]
        stretches: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        for index, ordinal in masked:
            passage = self.passages[index]
            fits = len(passage.ids) <= self.room
            stretch = 0 if fits else passage.slots[ordinal] // (self.room * 3 // 4)
            stretches[index, stretch].append(ordinal)
        sequences = []
        for (index, _), ordinals in stretches.items():
            count = max(-(-len(ordinals) // most), min(len(ordinals), 2))
            sequences += [(index, ordinals[first::count]) for first in range(count)]
        return sequences

    def ids(self) -> np.ndarray:
        """Every vocabulary id that a batch can hold."""
        tokenizer = self.tokenizer
        special = tokenizer.frame(np.array([tokenizer.mask_id]))
        ids = np.concatenate(
            [special, *self.compounds, *(passage.ids for passage in self.passages)]
        )
        return np.unique(ids[ids >= 0])

    def collate(self, indices: np.ndarray) -> Batch:
        """The batch of these sequences, with the answer of each mask."""
        items, answers, keys, views = [], [], [], []
        mask_reads: list[int] = []
        reads = 0
        for index, ordinals in (self.sequences[number] for number in indices):
            passage = self.passages[index]
            item, shown = self._cut_window(passage, ordinals)
            items.append(item)
            answers += passage.values[ordinals].tolist()
            keys += [passage.key] * len(ordinals)
            mask_reads += range(reads, reads + len(ordinals))
            if self.with_visible:
                views.append(_View(item, passage.values[shown], np.array(ordinals), shown, reads))
            reads += len(item.read)
        return pack(
            items,
            self.compounds,
            answers=np.array(answers),
            passages=np.array(keys),
            mask_reads=torch.tensor(mask_reads),
            **(_visible_numerals(views) if self.with_visible else {}),
        )

    def _cut_window(
        self, passage: Passage, ordinals: list[int]
    ) -> tuple[TokenSequence, np.ndarray]:
        """The window centred on the masks. It reads them, then the visible numerals if wanted."""
        masks = passage.slots[ordinals]
        centre = (masks[0] + masks[-1]) // 2
        start = max(0, min(centre - self.room // 2, len(passage.ids) - self.room))
        ids = self.tokenizer.frame(passage.ids[start : start + self.room])
        shift = len(self.tokenizer.opening) - start
        ids[masks + shift] = self.tokenizer.mask_id
        inside = (passage.slots >= start) & (passage.slots < start + self.room) & self.with_visible
        inside[ordinals] = False
        shown = np.flatnonzero(inside)
        return TokenSequence(ids, np.concatenate([masks, passage.slots[shown]]) + shift), shown


def _visible_numerals(views: list[_View]) -> dict[str, object]:
    """What each mask can see, padded to a rectangle. See `Visible`."""
    shape = sum(len(view.masked) for view in views), max(1, *(len(view.shown) for view in views))
    values, present = np.zeros(shape), np.zeros(shape, dtype=bool)
    reads, steps, distances = np.zeros((3, *shape), dtype=np.int64)
    same = np.zeros((*shape, len(_NEIGHBOURS)), dtype=np.float32)
    row = 0
    for item, shown_values, ordinals, shown, first_read in views:
        count = len(ordinals)
        block = slice(row, row + count), slice(len(shown))
        around = item.ids.take(item.read[:, None] + _NEIGHBOURS, mode="clip")
        values[block], present[block] = shown_values, True
        reads[block] = first_read + count + np.arange(len(shown))
        steps[block] = shown - ordinals[:, None]
        distances[block] = item.read[count:] - item.read[:count, None]
        same[block] = around[:count, None] == around[count:]
        row += count
    arrays = {"present": present, "steps": steps, "distances": distances, "same_neighbours": same}
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    return {
        "visible": {"values": values} | tensors,
        "visible_reads": torch.from_numpy(reads),
    }
