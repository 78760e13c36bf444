"""Passages tokenised once, and cut to a window round the masks for each example."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numbench.backends.masked.batch import Contents, TokenSequence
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
            [self.tokenizer.before(text, numeral.start) + numeral.text for numeral in found]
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

    def contents(self, indices: np.ndarray, fixed: bool = False) -> Contents:
        """These sequences, with the answer of each mask.

        With `fixed`, each mask has room for as many visible numerals as any window holds.
        """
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
        for_device = {"mask_reads": np.array(mask_reads)}
        for_host = {"answers": np.array(answers), "passages": np.array(keys)}
        if self.with_visible:
            room = self._most_visible if fixed else max(len(view.shown) for view in views)
            for_host["visible"], places = _visible_numerals(views, room)
            for_device |= places
        return Contents(items, self.compounds, for_device, for_host)

    @cached_property
    def _most_visible(self) -> int:
        """The most numerals that a window holds besides one mask."""
        in_window = (
            np.searchsorted(slots, slots + self.room) - np.arange(len(slots))
            for _, slots, _, _ in self.passages
        )
        return max(int(counts.max(initial=0)) for counts in in_window) - 1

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


def _visible_numerals(views: list[_View], room: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The values that each mask sees and where they stand, `room` for each. See `Visible`."""
    shape = sum(len(view.masked) for view in views), max(1, room)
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
    return values, {
        "visible_reads": reads,
        "present": present,
        "steps": steps,
        "distances": distances,
        "same_neighbours": same,
    }
