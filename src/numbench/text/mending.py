"""The rewrites that keep a model from leaning on numbers, for training and serving alike."""

from collections.abc import Iterable, Sequence
from typing import Any

from numbench.text.arms import apply_arm
from numbench.text.changes import NumberedText, masked
from numbench.text.notation import PLAIN, Notation
from numbench.text.shuffling import Deck

MENDS = ("mask", "delete", "shuffle", "whole", "shape", "magnitude")


class Mend:
    """Applies one arm's rewrite to rows. The arm `shuffle` draws its numbers from `texts`."""

    def __init__(
        self, arm: str, texts: Iterable[str], seed: int = 0, notation: Notation = PLAIN
    ) -> None:
        if arm not in MENDS:
            raise ValueError(f"'{arm}' is no arm. Choose one of {', '.join(MENDS)}.")
        self._arm, self._seed, self._notation = arm, seed, notation
        self._deck = Deck(NumberedText(x, notation) for x in texts) if arm == "shuffle" else None

    def cells(self, row: Sequence[Any]) -> list[Any]:
        """Rewrite the strings among a row's values. Others, such as missing values, stay."""
        new = iter(self._texts([cell for cell in row if isinstance(cell, str)]))
        return [next(new) if isinstance(cell, str) else cell for cell in row]

    def _texts(self, row: Sequence[str]) -> list[str]:
        if self._arm in ("whole", "shape", "magnitude"):
            return [rewritten.text for rewritten in apply_arm(self._arm, row)]
        if self._arm == "mask":
            return [masked(text, self._notation) for text in row]
        numbered = [NumberedText(text, self._notation) for text in row]
        if self._deck:
            return self._deck.deal(numbered, self._seed)
        return [text.without_numbers() for text in numbered]
