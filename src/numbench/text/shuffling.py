"""Replace a text's numbers by others that fit their places, drawn from a corpus or swapped."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property

from numbench.text.changes import LAST_COMMON_DAY, Number, NumberedText, cased_like, masked

_Occurrence = tuple[NumberedText, Number]


class Deck:
    """A corpus's numerals to draw from, grouped by the type of slot that each can fill.

    Users pickle it within a `NumberRewriter`, so its module and attributes must keep their names.
    """

    def __init__(self, texts: Iterable[NumberedText]) -> None:
        usual: dict[str, list[str]] = defaultdict(list)
        awkward: dict[str, list[str]] = defaultdict(list)
        for text in texts:
            for number in text.numbers:
                numerals = awkward if _is_awkward(number) else usual
                numerals[_slot_type(text, number)].append(number.spelling)
        self._cards = {
            slot_type: sorted(numerals) for slot_type, numerals in (awkward | usual).items()
        }
        # Any whole number can stand in for a code, but a telephone number cannot for a count.
        self._cards["code"] = self._cards.get("code", []) + self._cards.get("whole", [])

    def deal(self, row: Sequence[NumberedText], seed: int) -> list[str]:
        """Redraw the numbers of a row's texts. Equal numbers stay equal, and years as far apart.

        The result depends only on the row and the seed.
        """
        rng, groups = _rng_for(row, seed), defaultdict(list)
        for text in row:
            for number in text.numbers:
                groups[_identity(number)].append((text, number))
        dealt: dict[_Occurrence, str] = {}
        for occurrences in groups.values():
            dealt.update(zip(occurrences, self._deal_to(occurrences, rng), strict=True))
        return [text.with_numerals(dealt[text, x] for x in text.numbers) for text in row]

    def deal_apart(self, row: Sequence[NumberedText], seed: int) -> list[str]:
        """Redraw each number of a row independently, in its own format. Equal ones may differ."""
        rng = _rng_for(row, seed)

        def replacement(text: NumberedText, number: Number) -> str:
            key = _slot_type_and_format(text, number)
            numerals = self._cards_by_format.get(key, [number.spelling])
            return _fitted(rng.choice(numerals), number)

        return [text.with_numerals(replacement(text, x) for x in text.numbers) for text in row]

    @cached_property
    def _cards_by_format(self) -> dict[tuple[str, str], list[str]]:
        by_format = defaultdict(list)
        for slot_type, numerals in self._cards.items():
            for numeral in numerals:
                by_format[slot_type, masked(numeral)].append(numeral)
        return by_format

    def _deal_to(self, occurrences: list[_Occurrence], rng: random.Random) -> list[str]:
        """Draw new numerals for occurrences that must change together."""
        text, first = occurrences[0]
        numerals = None if first.is_one else self._cards.get(_slot_type(text, first))
        if not numerals:
            return [number.spelling for _, number in occurrences]
        numeral = rng.choice(numerals)
        if first.kind == "year":
            shift = int(numeral) - first.quantity.number
            return [text.spell(x, x.quantity.number + shift) for text, x in occurrences]
        is_alike = len({(_slot_type(text, x), x.quantity.scale) for text, x in occurrences}) == 1
        if is_alike or first.kind not in ("amount", "position"):
            return [_fitted(numeral, number) for _, number in occurrences]
        # Only a small whole number fits every kind of place.
        value = rng.randrange(2, 10) * math.lcm(*(x.quantity.scale for _, x in occurrences))
        return [text.spell(x, Fraction(value, x.quantity.scale)) for text, x in occurrences]


def exchanged(row: Sequence[NumberedText]) -> list[str]:
    """Swap a row's numerals within each type and format, so that their order is reversed."""
    groups: dict[tuple[str, str], dict[Fraction, str]] = defaultdict(dict)
    for text in row:
        for number in text.numbers:
            groups[_slot_type_and_format(text, number)][number.quantity.value] = number.spelling
    opposite = {
        (group, value): spellings[other]
        for group, spellings in groups.items()
        for value, other in zip(sorted(spellings), sorted(spellings, reverse=True), strict=True)
        if other != value
    }

    def partner(text: NumberedText, number: Number) -> str:
        key = _slot_type_and_format(text, number), number.quantity.value
        return _fitted(opposite.get(key, number.spelling), number)

    return [text.with_numerals(partner(text, x) for x in text.numbers) for text in row]


def _slot_type_and_format(text: NumberedText, number: Number) -> tuple[str, str]:
    """Return a number's slot type and its masked spelling, within which it may be swapped.

    A model that reads masked text still sees the comma of `1,250`. If a swap changed that, the
    model would seem to react to the value.
    """
    return _slot_type(text, number), masked(number.spelling)


def _slot_type(text: NumberedText, number: Number) -> str:
    """Classify a number's slot, such as `price`. Numerals of one type can replace each other."""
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
    """Return whether a numeral reads badly in most slots: `1 cats`, `June 31`, `2-.50`."""
    size = abs(number.quantity.number)
    if number.kind == "position":
        return size > LAST_COMMON_DAY
    return number.kind == "amount" and (size in (0, 1) or number.spelling.startswith("."))


def _identity(number: Number) -> Hashable:
    """Return a key that is equal for the numbers of a row that must change together."""
    if number.kind == "year":
        return "year"
    if number.kind in ("amount", "position") and not number.is_one:
        return abs(number.quantity.value)
    return number.spelling


def _rng_for(row: Sequence[NumberedText], seed: int) -> random.Random:
    return random.Random(repr([seed, *(text.text for text in row)]))


def _fitted(numeral: str, number: Number) -> str:
    """Give a drawn numeral the capitalisation of the number that it replaces."""
    if not number.is_in_words or numeral == number.spelling:
        return numeral
    return cased_like(number.spelling, numeral.lower())
