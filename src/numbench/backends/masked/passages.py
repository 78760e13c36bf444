"""The prediction study's examples: passages that are tokenised once, then masked and cut."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from numbench.backends.masked.batch import Contents, TokenSequence
from numbench.backends.masked.numerals import NumeralTokenizer
from numbench.io.files import digest_text
from numbench.text import Numeral

_NEIGHBOURS = np.array([-2, -1, 1, 2])


class Passage(NamedTuple):
    """A passage's token ids, in which each numeral has one id. See `NumeralTokenizer`."""

    ids: np.ndarray
    slots: np.ndarray  # The position of each numeral.
    values: np.ndarray
    key: int  # A hash of the text.


class _View(NamedTuple):
    """One masked window of a passage. Numerals are named by their ordinal in the passage."""

    sequence: TokenSequence  # It reads the masks, and then the numerals that are shown.
    masked: np.ndarray
    shown: np.ndarray
    shown_values: np.ndarray
    neighbours: np.ndarray  # The ids round each read position, where a numeral counts as one.


class NumeralExamples:
    """The sequences of the prediction study. Each is a passage with some numerals masked."""

    def __init__(
        self,
        numeral_tokenizer: NumeralTokenizer,
        texts: Sequence[str],
        numerals: Sequence[Sequence[Numeral]],
        masked: Sequence[tuple[int, int]],
        window: int,
        masks_per_pass: int = 1,
        with_visible: bool = False,
    ) -> None:
        self.numeral_tokenizer, self.tokenizer, self.with_visible = (
            numeral_tokenizer,
            numeral_tokenizer.tokenizer,
            with_visible,
        )
        self.room = self.tokenizer.room(window)
        self.passages = self._tokenize(texts, numerals)
        # Each is a passage's index, and the ordinals of the numerals that it masks.
        self.sequences = self._group(masked, masks_per_pass)
        sizes = [self._size(self.passages[index], ordinals) for index, ordinals in self.sequences]
        self.lengths = np.array(sizes) + len(self.tokenizer.opening) + len(self.tokenizer.closing)
        self.targets = np.array([len(ordinals) for _, ordinals in self.sequences])

    def _tokenize(
        self, texts: Sequence[str], numerals: Sequence[Sequence[Numeral]]
    ) -> list[Passage]:
        """Tokenise each passage, and give each of its numerals one id."""
        numeral_ids = self.numeral_tokenizer.assign_ids(texts, numerals)
        spans = [[(numeral.start, numeral.end) for numeral in found] for found in numerals]
        passages = []
        for index, (ids, slots, _) in enumerate(self.tokenizer.tokenize(texts, spans)):
            ids[slots] = numeral_ids[index]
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
        """Return every vocabulary id that a batch can hold."""
        special = self.tokenizer.frame(np.array([self.tokenizer.mask_id]))
        return self.numeral_tokenizer.vocabulary_ids(
            [special, *(passage.ids for passage in self.passages)]
        )

    def contents(self, indices: np.ndarray, fixed: bool = False) -> Contents:
        """Gather these sequences, with the answer of each mask.

        With `fixed`, each mask has room for as many visible numerals as any window holds.
        """
        answers, keys, views = [], [], []
        mask_reads: list[int] = []
        reads = 0
        for index, ordinals in (self.sequences[number] for number in indices):
            passage = self.passages[index]
            views.append(self._view(passage, ordinals))
            answers += passage.values[ordinals].tolist()
            keys += [passage.key] * len(ordinals)
            mask_reads += range(reads, reads + len(ordinals))
            reads += len(views[-1].sequence.read)
        for_device = {"mask_reads": np.array(mask_reads)}
        for_host = {"answers": np.array(answers), "passages": np.array(keys)}
        if self.with_visible:
            room = self._most_visible if fixed else max(len(view.shown) for view in views)
            for_host["visible"], places = _visible_numerals(views, room)
            for_device |= places
        return Contents(
            [view.sequence for view in views], self.numeral_tokenizer.means, for_device, for_host
        )

    @cached_property
    def _most_visible(self) -> int:
        """The most numerals that a window holds besides one mask."""
        in_window = (
            np.searchsorted(slots, slots + self.room) - np.arange(len(slots))
            for _, slots, _, _ in self.passages
        )
        return max(int(counts.max(initial=0)) for counts in in_window) - 1

    def _hide(self, passage: Passage, ordinals: list[int]) -> tuple[np.ndarray, int]:
        """Return the masked ids of the window that is centred on the masks, and its start."""
        masks = passage.slots[ordinals]
        centre = (masks[0] + masks[-1]) // 2
        start = max(0, min(centre - self.room // 2, len(passage.ids) - self.room))
        ids = passage.ids[start : start + self.room].copy()
        ids[masks - start] = self.tokenizer.mask_id
        return ids, start

    def _size(self, passage: Passage, ordinals: list[int]) -> int:
        if self.numeral_tokenizer.encoding.one_position:
            return min(len(passage.ids), self.room)
        return min(
            int(self.numeral_tokenizer.widths(self._hide(passage, ordinals)[0]).sum()), self.room
        )

    def _view(self, passage: Passage, ordinals: list[int]) -> _View:
        """Build the sequence that the model gets. Nothing in it depends on a hidden numeral."""
        folded, start = self._hide(passage, ordinals)
        slots = passage.slots - start
        inside = (slots >= 0) & (slots < len(folded))
        inside[ordinals] = False
        visible = np.flatnonzero(inside)
        ids, widths = self.numeral_tokenizer.unfold(folded), self.numeral_tokenizer.widths(folded)
        values = self.numeral_tokenizer.values(folded, slots[visible], passage.values[visible])
        places = np.cumsum(widths) - widths
        if len(ids) > self.room:
            kept = _nearest(places[slots[ordinals]], len(ids), self.room)
            visible = visible[kept[places[slots[visible]]]]
            ids, places = ids[kept], (np.cumsum(kept) - 1)[places]
            values = None if values is None else values[kept]
        shown = visible if self.with_visible else visible[:0]
        read, shift = np.concatenate([slots[ordinals], slots[shown]]), len(self.tokenizer.opening)
        frame = self.tokenizer.frame
        sequence = TokenSequence(
            frame(ids), places[read] + shift, values=self.tokenizer.frame_values(values)
        )
        around = frame(folded).take(read[:, None] + shift + _NEIGHBOURS, mode="clip")
        return _View(sequence, np.array(ordinals), shown, passage.values[shown], around)


def _nearest(masks: np.ndarray, length: int, count: int) -> np.ndarray:
    """Return a mask of the `count` positions that lie nearest to a masked numeral."""
    distances = np.abs(np.arange(length)[:, None] - masks).min(axis=1)
    kept = np.zeros(length, dtype=bool)
    kept[np.argsort(distances, kind="stable")[:count]] = True
    return kept


def _visible_numerals(views: list[_View], room: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the values and places of each mask's visible numerals, padded to `room`.

    `Visible` describes the arrays.
    """
    shape = sum(len(view.masked) for view in views), max(1, room)
    values, present = np.zeros(shape), np.zeros(shape, dtype=bool)
    reads, steps, distances = np.zeros((3, *shape), dtype=np.int64)
    same = np.zeros((*shape, len(_NEIGHBOURS)), dtype=np.float32)
    row = first_read = 0
    for item, ordinals, shown, shown_values, around in views:
        count = len(ordinals)
        block = slice(row, row + count), slice(len(shown))
        values[block], present[block] = shown_values, True
        reads[block] = first_read + count + np.arange(len(shown))
        steps[block] = shown - ordinals[:, None]
        distances[block] = item.read[count:] - item.read[:count, None]
        same[block] = around[:count, None] == around[count:]
        row, first_read = row + count, first_read + len(item.read)
    return values, {
        "visible_reads": reads,
        "present": present,
        "steps": steps,
        "distances": distances,
        "same_neighbours": same,
    }
