"""Give a text other texts' numbers, each of a kind that fits its place."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from numbench.text.arms import CARDINALS
from numbench.text.changes import WORD_OF, NumberedText, cased_like
from numbench.text.notation import Written


class Deck:
    """The numbers of some texts as they are written, by their kind."""

    def __init__(self, texts: Iterable[NumberedText]) -> None:
        cards = defaultdict(list)
        for text in texts:
            for number, spelling in zip(text.numbers, text.spellings(), strict=True):
                cards[text.kind_of(number)].append(spelling)
        self._cards = {kind: sorted(spellings) for kind, spellings in cards.items()}

    def deal(self, row: Sequence[NumberedText], seed: int) -> list[str]:
        """Rewrite the texts of one row. Equal numbers stay equal. The row decides the draw."""
        draw = random.Random(repr([seed, *(text.text for text in row)]))
        kinds = defaultdict(set)
        for text in row:
            for number in text.numbers:
                kinds[_value(number)].add(text.kind_of(number))
        dealt = {value: self._card(its_kinds, draw) for value, its_kinds in kinds.items()}
        return [
            text.with_numbers(
                _fitted(dealt[_value(number)], old)
                for number, old in zip(text.numbers, text.spellings(), strict=True)
            )
            for text in row
        ]

    def _card(self, kinds: set[str], draw: random.Random) -> str | None:
        if len(kinds) > 1:  # Only a small whole number fits every kind of place.
            return None if "scale" in kinds else str(draw.randrange(2, 10))
        cards = self._cards.get(min(kinds))
        return draw.choice(cards) if cards else None


def _value(number: Written) -> Decimal:
    return Decimal(CARDINALS.get(number.plain.lower(), number.plain.replace(",", "")))


def _fitted(card: str | None, old: str) -> str:
    if card is None or not old.isalpha():
        return card or old
    return cased_like(old, WORD_OF[int(card)] if card.isdigit() else card.lower())
