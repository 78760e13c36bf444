"""The numbers of a text that a rewrite may change, each with the kind that says how.

The scanner of quantities tells what a number is. A short one within a name, as in `B2B` and `10-K`,
is part of a word, and no rewrite touches it.
"""

from typing import Literal, NamedTuple

from numbench.text.notation import Notation
from numbench.text.quantities import Quantity, find_quantities

Kind = Literal[
    "amount",  # The only kind with a size and a format. A percentage is one too.
    "year",
    "position",  # An ordinal, or a day of a month.
    "code",  # A telephone number, or the digits of `KL341`.
    "expression",  # A whole time, date, ratio or power.
    "fraction",
]
LAST_COMMON_DAY = 28  # Every month has it.
_SHORTEST_CODE = 3  # Digits within a word. Fewer belong to a name.
_LONGEST_COUNT = 9  # Digits. People group a longer amount, or give it a unit.


class Number(NamedTuple):
    """A quantity of a text, with its kind and its numeral as it is written."""

    quantity: Quantity
    kind: Kind
    spelling: str

    @property
    def is_in_words(self) -> bool:
        return self.spelling[0].isalpha()

    @property
    def is_one(self) -> bool:
        """Whether it is the word `one`, for which another number seldom fits: `one day`."""
        return self.spelling.lower() == "one"

    @property
    def has_exponent(self) -> bool:
        return self.kind == "amount" and not self.is_in_words and "e" in self.spelling.lower()

    @property
    def is_bare(self) -> bool:
        """Whether it is a whole number in digits, with no sign, separator, scale or unit."""
        span = self.quantity.start, self.quantity.end
        return self.spelling.isdecimal() and span == self.quantity.numeral


def find_numbers(text: str, notation: Notation) -> list[Number]:
    """The numbers that a rewrite may change, in order."""
    numbers = (
        Number(quantity, "amount", text[slice(*quantity.numeral)])
        for quantity in _with_whole_expressions(find_quantities(text, notation))
    )
    return [number._replace(kind=kind) for number in numbers if (kind := _kind(number))]


def is_year(digits: str) -> bool:
    """Whether the scanner takes these digits for a year where they stand alone."""
    return [quantity.role for quantity in find_quantities(digits)] == ["year"]


def _with_whole_expressions(quantities: list[Quantity]) -> list[Quantity]:
    """Join the parts of each expression, such as the two of `9:30`, into one quantity."""
    joined: list[Quantity] = []
    for quantity in quantities:
        last = joined[-1] if joined else None
        if last and last.role == quantity.role == "expression" and quantity.start - last.end < 2:
            numeral = last.numeral[0], quantity.numeral[1]
            joined[-1] = last._replace(end=quantity.end, numeral=numeral)
        else:
            joined.append(quantity)
    return joined


def _kind(number: Number) -> Kind | None:
    quantity, spelling = number.quantity, number.spelling
    if quantity.role == "name":
        if not spelling.isdecimal() or len(spelling) < _SHORTEST_CODE:
            return None
        return "year" if is_year(spelling) else "code"
    if quantity.role in ("year", "expression"):
        return quantity.role
    if quantity.role in ("day", "ordinal"):
        return "position"
    if quantity.form == "fraction":
        return "fraction"
    if spelling.isdecimal() and not quantity.unit and quantity.scale == 1:
        has_leading_zero = len(spelling) > 1 and int(spelling[0]) == 0
        if has_leading_zero or len(spelling) > _LONGEST_COUNT:
            return "code"
    return "amount"
