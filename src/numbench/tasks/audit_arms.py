"""The rewritten texts that an audit has a model classify."""

import random
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from numbench.text.changes import NumberedText
from numbench.text.notation import PLAIN, Notation

SHUFFLES = 5
_REWRITES: dict[str, list[Callable[[NumberedText], str]]] = {
    "value": [partial(NumberedText.nudged, step=1), partial(NumberedText.nudged, step=-1)],
    "size": [NumberedText.enlarged, NumberedText.shrunk],
    "format": [NumberedText.reformatted],
    "delete": [NumberedText.without_numbers],
    "delete_words": [NumberedText.without_other_words],
    "mask": [NumberedText.masked],
    "words": [NumberedText.with_other_words_masked],
}
ARMS = ("shuffle", *_REWRITES)
# A placeholder can startle a model that never saw one, so those two arms only explain.
DECIDING_ARMS = tuple(arm for arm in ARMS if arm not in ("mask", "words"))


class Rewriter:
    """Rewrites the distinct texts that hold a number. It makes one text's rewrites at a time."""

    def __init__(
        self,
        texts: Sequence[str],
        notation: Notation = PLAIN,
        shuffles: int = SHUFFLES,
        seed: int = 0,
    ) -> None:
        self._notation = notation
        self.texts: list[str] = []
        self._numbers: list[str] = []
        self._first_numbers = [0]
        for text in dict.fromkeys(texts):
            if spellings := NumberedText(text, notation).spellings():
                self.texts.append(text)
                self._numbers += spellings
                self._first_numbers.append(len(self._numbers))
        self._orders = [
            _shuffled_order(len(self._numbers), seed * shuffles + turn) for turn in range(shuffles)
        ]

    def count(self, arm: str) -> int:
        """How many rewrites of each text an arm has."""
        return len(self._orders if arm == "shuffle" else _REWRITES[arm])

    def rewrites(self, place: int, arms: Sequence[str]) -> dict[str, list[str]]:
        """Each arm's rewrites of the text at that place in `texts`."""
        text = NumberedText(self.texts[place], self._notation)
        own = slice(*self._first_numbers[place : place + 2])
        return {
            arm: [text.with_numbers(self._numbers[x] for x in order[own]) for order in self._orders]
            if arm == "shuffle"
            else [rewrite(text) for rewrite in _REWRITES[arm]]
            for arm in arms
        }


def _shuffled_order(count: int, seed: int) -> np.ndarray:
    """The number that each place gets, as in the masking study's arm `shuffle`."""
    order = list(range(count))
    random.Random(seed).shuffle(order)
    return np.array(order[::-1], dtype=np.int64)
