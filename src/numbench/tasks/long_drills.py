"""Arithmetic in columns, which is trained on short numbers and tested on long ones.

Every encoding gets the same form, in which the question tells where the answer ends: the shorter
number is filled with zeros, the answer has one digit more, and a difference is never negative.
"""

import random
from collections.abc import Iterator

from numbench.tasks.drills import Drill, split_of
from numbench.tasks.written import Item

_USUAL_TEST_DIGITS = 100
# The items of each length in a lap of the test, beyond twice the trained length. Longer ones cost
# more to write and to store.
_LONG_ITEMS = {20: 5, 30: 5, 50: 5, 100: 20, 300: 2, 1000: 1}
_ITEMS_OF_A_TRAINED_LENGTH = 10


class LongDrill(Drill):
    """A drill whose items are of three kinds: `even`, `uneven` in length, and a `chain`.

    In a chain, one carry or borrow runs from the units through every place. No chain is drawn on
    purpose for training.
    """

    test_laps = 12

    @property
    def _is_sum(self) -> bool:
        return self.name.endswith("add")

    def _test_lap(self) -> list[int]:
        longest = self.options.test_digits or _USUAL_TEST_DIGITS
        counts = dict.fromkeys(
            [*range(1, self.digits + 1), 2 * self.digits], _ITEMS_OF_A_TRAINED_LENGTH
        )
        counts |= {x: n for x, n in _LONG_ITEMS.items() if 2 * self.digits < x <= longest}
        if longest > 2 * self.digits:
            counts.setdefault(longest, 1)
        # In turns, so that a limit takes every length.
        turns = range(max(counts.values()))
        return [length for turn in turns for length, count in counts.items() if turn < count]

    def _pairs(self, draw: random.Random, digits: int, split: str) -> Iterator[tuple[int, int]]:
        kinds = ("even", "uneven") if split == "train" else ("even", "uneven", "chain")
        while True:
            kind = draw.choice(kinds)
            first = _number(draw, digits)
            if kind == "chain":
                first, second = self._chain(draw, first, digits)
            else:
                second = _number(
                    draw, digits if kind == "even" else draw.randint(1, max(digits - 1, 1))
                )
            if (draw.random() < 0.5) if self._is_sum else (first < second):
                first, second = second, first
            if split_of(first, second) == split:
                yield first, second

    def _chain(self, draw: random.Random, first: int, digits: int) -> tuple[int, int]:
        """Return two numbers whose units start a carry that every other place passes on."""
        smaller = draw.randrange(9)
        larger, above = draw.randint(smaller + 1, 9), first - first % 10
        if self._is_sum:  # Each column adds up to 9, and the units to 10 or more.
            return above + larger, 10**digits - above - smaller - 1
        top = 10 ** (digits - 1)  # Each column is equal, up to the one that can lend.
        return above + smaller, above - top + larger if above else 0

    def _item(self, first: int, second: int) -> Item:
        digits = len(str(max(first, second)))
        sign, answer = ("+", first + second) if self._is_sum else ("-", first - second)
        question = f"{first:0{digits}}{sign}{second:0{digits}}="
        # What a chain comes to: 100...0 or 099...9, but for the units.
        if digits > 2 and answer // 10 == (
            10 ** (digits - 1) if self._is_sum else 10 ** (digits - 2) - 1
        ):
            kind = "chain"
        else:
            kind = "even" if len(str(first)) == len(str(second)) else "uneven"
        details = {"digits": digits, "kind": kind, "operands": [str(first), str(second)]}
        return Item(question, f"{answer:0{digits + 1}}", details, "decimal")


class LongProduct(LongDrill):
    """A number times one digit, which every column needs, however far it is from the units."""

    def _pairs(self, draw: random.Random, digits: int, split: str) -> Iterator[tuple[int, int]]:
        while True:
            first, second = _number(draw, digits), draw.randint(2, 9)
            if split_of(first, second) == split:
                yield first, second

    def _item(self, first: int, second: int) -> Item:
        digits = len(str(first))
        details = {"digits": digits, "operands": [str(first), str(second)]}
        answer = f"{first * second:0{digits + 1}}"
        return Item(f"{first}*{second:0{digits}}=", answer, details, "decimal")


def _number(draw: random.Random, digits: int) -> int:
    return draw.randrange(10 ** (digits - 1) if digits > 1 else 0, 10**digits)
