"""Give a text other numbers, each of a kind that fits its place: other texts', or its own."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property

from numbench.text.changes import NumberedText, cased_like, masked
from numbench.text.kinds import LAST_COMMON_DAY, Number

_Place = tuple[NumberedText, Number]


class Deck:
    """The numerals of some texts as they are written, by the places that they fit."""

    def __init__(self, texts: Iterable[NumberedText]) -> None:
        usual: dict[str, list[str]] = defaultdict(list)
        awkward: dict[str, list[str]] = defaultdict(list)
        for text in texts:
            for number in text.numbers:
                cards = awkward if _is_awkward(number) else usual
                cards[_suit(text, number)].append(number.spelling)
        self._cards = {suit: sorted(cards) for suit, cards in (awkward | usual).items()}
        # Any whole number can be rung or quoted as a code, while no count is a telephone number.
        self._cards["code"] = self._cards.get("code", []) + self._cards.get("whole", [])

    def deal(self, row: Sequence[NumberedText], seed: int) -> list[str]:
        """Rewrite the texts of one row. Equal numbers stay equal, and years as far apart.

        The row decides the draw.
        """
        draw, groups = _draw_for(row, seed), defaultdict(list)
        for text in row:
            for number in text.numbers:
                groups[_identity(number)].append((text, number))
        dealt: dict[_Place, str] = {}
        for places in groups.values():
            dealt.update(zip(places, self._deal_to(places, draw), strict=True))
        return [text.with_numerals(dealt[text, x] for x in text.numbers) for text in row]

    def deal_apart(self, row: Sequence[NumberedText], seed: int) -> list[str]:
        """Rewrite one row with a card for each number, so that equal ones part. Formats stay."""
        draw = _draw_for(row, seed)

        def card(text: NumberedText, number: Number) -> str:
            cards = self._cards_by_format.get(_suit_and_format(text, number), [number.spelling])
            return _fitted(draw.choice(cards), number)

        return [text.with_numerals(card(text, x) for x in text.numbers) for text in row]

    @cached_property
    def _cards_by_format(self) -> dict[tuple[str, str], list[str]]:
        by_format = defaultdict(list)
        for suit, cards in self._cards.items():
            for card in cards:
                by_format[suit, masked(card)].append(card)
        return by_format

    def _deal_to(self, places: list[_Place], draw: random.Random) -> list[str]:
        """New numerals for places that must change together."""
        text, first = places[0]
        cards = None if first.is_one else self._cards.get(_suit(text, first))
        if not cards:
            return [number.spelling for _, number in places]
        card = draw.choice(cards)
        if first.kind == "year":
            shift = int(card) - first.quantity.number
            return [text.spell(x, x.quantity.number + shift) for text, x in places]
        is_alike = len({(_suit(text, x), x.quantity.scale) for text, x in places}) == 1
        if is_alike or first.kind not in ("amount", "position"):
            return [_fitted(card, number) for _, number in places]
        # Only a small whole number fits every kind of place.
        value = draw.randrange(2, 10) * math.lcm(*(x.quantity.scale for _, x in places))
        return [text.spell(x, Fraction(value, x.quantity.scale)) for text, x in places]


def exchanged(row: Sequence[NumberedText]) -> list[str]:
    """Have a row's numerals of each kind and format change places, which reverses their order."""
    groups: dict[tuple[str, str], dict[Fraction, str]] = defaultdict(dict)
    for text in row:
        for number in text.numbers:
            groups[_suit_and_format(text, number)][number.quantity.value] = number.spelling
    opposite = {
        (group, value): spellings[other]
        for group, spellings in groups.items()
        for value, other in zip(sorted(spellings), sorted(spellings, reverse=True), strict=True)
        if other != value
    }

    def partner(text: NumberedText, number: Number) -> str:
        key = _suit_and_format(text, number), number.quantity.value
        return _fitted(opposite.get(key, number.spelling), number)

    return [text.with_numerals(partner(text, x) for x in text.numbers) for text in row]


def _suit_and_format(text: NumberedText, number: Number) -> tuple[str, str]:
    """A masked model still sees the comma of `1,250`, and must not seem to follow the value."""
    return _suit(text, number), masked(number.spelling)


def _suit(text: NumberedText, number: Number) -> str:
    """Name the places in which a numeral can stand for another."""
    quantity = number.quantity
    if number.kind in ("year", "position"):
        return number.kind
    if number.is_in_words:
        return "word" if number.kind == "amount" else "fraction in words"
    shape, letters = re.sub(r"\d", "0", number.spelling), text.letters_after(number)
    if quantity.role == "name":
        return f"name {shape}"
    if letters or number.kind in ("expression", "fraction"):
        return shape + letters
    if quantity.scale > 1:
        return "scaled"
    if quantity.unit:
        return "percentage" if quantity.unit == "%" else "price"
    if number.kind == "code":
        return "code"
    return "decimal" if quantity.places else "whole"


def _is_awkward(number: Number) -> bool:
    """Whether a numeral fits few places of its kind, as in `1 cats`, `June 31` and `2-.50`."""
    size = abs(number.quantity.number)
    if number.kind == "position":
        return size > LAST_COMMON_DAY
    return number.kind == "amount" and (size in (0, 1) or number.spelling.startswith("."))


def _identity(number: Number) -> Hashable:
    """What the numbers of a row share if they must change together."""
    if number.kind == "year":
        return "year"
    if number.kind in ("amount", "position") and not number.is_one:
        return abs(number.quantity.value)
    return number.spelling


def _draw_for(row: Sequence[NumberedText], seed: int) -> random.Random:
    return random.Random(repr([seed, *(text.text for text in row)]))


def _fitted(card: str, number: Number) -> str:
    if not number.is_in_words or card == number.spelling:
        return card
    return cased_like(number.spelling, card.lower())
