"""Change a row's numbers so that their order, their equalities and their sums still hold."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from numbench.text.changes import Number, NumberedText, is_year
from numbench.text.notation import Notation, find_written

_LARGEST_IN_WORDS = 10**15


class Scaling:
    """Multiplies the amounts of one row's texts by a factor, and adds that factor to years.

    Days, ordinals, times and codes stay, since a multiple of one need not be valid.
    """

    def __init__(self, row: Sequence[NumberedText], factor: int, notation: Notation) -> None:
        self._factor, self._notation = factor, notation
        numbers = [number for text in row for number in text.numbers]
        self._years = {year for number in numbers for year in _years_in(number)}
        self.values = {value for text in row for value in values_in(text)}
        # What looks like a year may be a count. Where that would upset the order, nothing moves.
        counts = {x.quantity.number for x in numbers if x.kind == "amount" and x.is_bare}
        moved = [
            x + factor if x in self._years else x * factor for x in sorted(counts | self._years)
        ]
        self._keeps_order = all(smaller < larger for smaller, larger in pairwise(moved))

    def __call__(self, text: str, power: int = 1) -> str:
        """Rewrite a text of the row, or an answer that is a product of `power` of its amounts."""
        return self.of_scanned(NumberedText(text, self._notation), power)

    def of_scanned(self, text: NumberedText, power: int = 1) -> str:
        """Rewrite a text whose numbers have been found already."""
        if not self._keeps_order:
            return text.text
        return text.with_numerals(self._moved(text, number, power) for number in text.numbers)

    def _moved(self, text: NumberedText, number: Number, power: int) -> str:
        size = abs(number.quantity.number)
        if number.kind == "expression":
            return text.respell(number, lambda x: str(int(x) + self._factor) if is_year(x) else x)
        if size in self._years and (number.kind == "year" or number.is_bare):
            return text.spell(number, size + self._factor)
        if number.kind == "year" or _is_scaled(number):  # An answer's sum can look like a year.
            return text.spell(number, size * self._factor**power)
        return number.spelling


def values_in(text: NumberedText) -> set[Fraction]:
    """Return the values in a text that `Scaling` would change."""
    years = (year for number in text.numbers for year in _years_in(number))
    return {*years, *(abs(x.quantity.number) for x in text.numbers if _is_scaled(x))}


def _is_scaled(number: Number) -> bool:
    """Return whether a number is multiplied. A fraction in words is a share, and so is not."""
    if number.is_in_words:
        return number.kind == "amount" and abs(number.quantity.number) < _LARGEST_IN_WORDS
    return number.kind in ("amount", "fraction")


def _years_in(number: Number) -> Iterator[Fraction]:
    if number.kind == "year":
        yield number.quantity.number
    elif number.kind == "expression":
        yield from (Fraction(x.plain) for x in find_written(number.spelling) if is_year(x.plain))
