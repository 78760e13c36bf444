"""What the skills share: seeded items at each length, in splits that have none in common."""

import random
import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count
from math import gcd
from typing import Any, ClassVar, Literal

from numbench.io.errors import UserError
from numbench.io.files import digest_text
from numbench.tasks.item import Item
from numbench.tasks.problems.variants import SEPARABLE_SKILLS, variants_of
from numbench.tasks.skills.separators import WithSeparators
from numbench.tasks.task import Task
from numbench.tasks.written import WrittenTask
from numbench.text.asked import Wanted
from numbench.text.numerals import format_exact

Kind = Literal["whole", "decimal", "negative", "fraction"]
LENGTHS = (1, 2, 3, 4, 6, 9, 14, 20)
_SPLITS = ("test", "test", "validation", "train")
_TRIES = 100_000
_REPEATS = 20  # After so many draws that were asked already, a length's items begin again.


class Draw(random.Random):
    """The random numbers of one item. Each is a string, as the question writes it."""

    digits: int
    kind: Kind
    turn: int  # It goes up by one with each item of this length and kind.

    def whole(self, digits: int | None = None) -> str:
        digits = digits or self.digits
        return str(self.randrange(10 ** (digits - 1), 10**digits))

    def decimals(self, places: int) -> str:
        """Draw the digits after a decimal point. The last is not 0."""
        return "".join(self.choices("0123456789", k=places - 1)) + self.whole(1)

    def number(self) -> str:
        """Draw a number of this item's length and kind. The 0 of 0.5 is not counted as a digit."""
        if self.kind == "fraction":
            above = below = 1
            while below == 1 or gcd(above, below) > 1:
                above, below = int(self.whole()), int(self.whole())
            return f"{above}/{below}"
        if self.kind == "decimal":
            before = self.randrange(self.digits)
            return f"{self.whole(before) if before else 0}.{self.decimals(self.digits - before)}"
        return f"-{self.whole()}" if self.kind == "negative" else self.whole()

    def pair(self) -> tuple[str, str]:
        """Draw two operands. For the kind `negative`, either or both have the sign."""
        numbers = [self.number(), self.number()]
        if self.kind == "negative" and (positive := self.randrange(3)) < 2:
            numbers[positive] = numbers[positive].removeprefix("-")
        return numbers[0], numbers[1]

    def alike(self, how_many: int) -> list[str]:
        """Draw numbers to compare.

        Decimals share their whole part, and the first is the longest.
        """
        if self.kind != "decimal":
            return [self.number() for _ in range(how_many)]
        before = self.digits // 2 if self.digits > 2 else 0
        whole, most = self.whole(before) if before else 0, self.digits - before
        places = [most, *(self.randint(1, max(most - 1, 1)) for _ in range(how_many - 1))]
        return [f"{whole}.{self.decimals(each)}" for each in places]


class Skill(WrittenTask):
    """The base of the skills, whose items are generated from a seed.

    It cycles through the lengths and kinds of number, so any first items are spread evenly.
    """

    note, is_generated = "generated", True
    size = 200
    kinds: ClassVar[tuple[Kind, ...]] = ("whole", "decimal", "negative", "fraction")

    @abstractmethod
    def draw_item(self, draw: Draw) -> Item | None:
        """Make one item, or return None to have other numbers drawn."""

    def items(self, split: str) -> Iterator[Item]:
        if split not in _SPLITS:
            raise UserError(f"{self.name} is generated, and has no split `{split}`. Leave it out.")
        draw = Draw(self.options.seed_for(f"{type(self).__name__} {split}"))
        asked: dict[tuple[int, Kind], set[str]] = defaultdict(set)
        lengths = [digits for digits in LENGTHS if digits <= (self.options.digits or digits)]
        for lap in count():
            for place, digits in enumerate(lengths):
                kind = self.kinds[(lap + place) % len(self.kinds)]
                draw.digits, draw.kind, draw.turn = digits, kind, lap // len(self.kinds) + place
                item = self._next_item(draw, split, asked[digits, kind])
                yield replace(item, details={"digits": digits, "kind": kind, **item.details})

    def held_out(self, split: str) -> Iterator[Item]:
        return self.items(split)

    def variant(self, name: str) -> Task:
        if name not in variants_of(self.name):
            known = ", ".join(skill.removeprefix("skills/") for skill in SEPARABLE_SKILLS)
            raise UserError(f"there is no {name}. The variant `separators` is for {known}.")
        return WithSeparators(name, self)

    def _next_item(self, draw: Draw, split: str, asked: set[str]) -> Item:
        repeats = 0
        for _ in range(_TRIES):
            item = self.draw_item(draw)
            if item is None or _split_of(item.question) != split:
                continue
            if self.chance is None and item.answer in item.details["operands"]:
                continue  # Copying would solve it.
            if item.question in asked and (repeats := repeats + 1) < _REPEATS:
                continue
            if item.question in asked:
                asked.clear()
            asked.add(item.question)
            return item
        raise RuntimeError(f"{self.name} has no {split} item of {draw.digits} digits, {draw.kind}.")


def item_of(
    question: str, answer: str, operands: Sequence[str], wanted: Wanted, **more: Any
) -> Item:
    return Item(question, answer, {"operands": list(operands), **more}, wanted)


def computed(
    question: str, value: Fraction, operands: Sequence[str], form: str, **more: Any
) -> Item:
    """Make an item with a computed answer. Its question ends by naming the form that it wants."""
    if form == "fraction":
        question += " Give a fraction, or a whole number if it is one."
        return item_of(question, str(value), operands, "number", **more)
    question += " Give an exact decimal." if form == "decimal" else " Give a whole number."
    return item_of(question, format_exact(value), operands, "decimal", **more)


def bracketed(number: str) -> str:
    """Put a negative number in brackets, as it is written after a plus or a minus."""
    return f"({number})" if number.startswith("-") else number


def _split_of(question: str) -> str:
    """Return a question's split, from a hash of its words.

    Their order is ignored, so that 3 + 4 is never the solved example for 4 + 3.
    """
    words = sorted(re.findall(r"-?[0-9]+(?:[./][0-9]+)?|[a-z]+", question))
    return _SPLITS[int(digest_text(*words), 16) % len(_SPLITS)]
