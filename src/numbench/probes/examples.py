"""The numbers that are probed, the texts that hold them, and what each probe is to read.

All the numbers of a split have one length, so that a count of tokens tells nothing. No number is in
two splits, alone or in a pair.
"""

import random
from collections.abc import Callable
from typing import Literal, NamedTuple

Split = Literal["train", "validation", "test", "beyond"]
Subject = Literal["number", "larger", "sum"]  # What a text is about.

USUAL_DIGITS = 3
FEWEST_DIGITS, MOST_DIGITS = 3, 14  # Fewer leave too few numbers, and more outgrow a float64.
COUNTS: dict[Split, int] = {"train": 800, "validation": 200, "test": 200, "beyond": 200}
_MOST_NUMBERS = 2000
_IN_WORDS = {
    "number": "The number is {}",
    "larger": "Which is larger, {} or {}?",
    "sum": "What is {} + {}?",
}
_BARE = {"number": "{}", "larger": "{}>{}=", "sum": "{}+{}="}


class Example(NamedTuple):
    """One number, or a pair."""

    split: Split
    numbers: tuple[int, ...]

    @property
    def id(self) -> str:
        return "_".join(map(str, self.numbers))


class Probe(NamedTuple):
    """Something that is read from the last token of a text."""

    subject: Subject
    value_of: Callable[..., int]  # From an example's numbers.
    reads: Literal["size", "digits", "choice"]  # What is wanted of that value.


PROBES = {
    "size": Probe("number", lambda number: number, "size"),
    "digits": Probe("number", lambda number: number, "digits"),
    "larger": Probe("larger", lambda first, second: int(first > second), "choice"),
    "sum": Probe("sum", lambda first, second: first + second, "digits"),
}


class Wording(NamedTuple):
    """How examples are written for a model, and whether it is asked them as questions too."""

    is_drill: bool = False  # Then they are bare, such as `372+945=`.
    width: int = 0  # Numbers are filled up with zeros to this.
    is_asked: bool = True

    def text(self, subject: Subject, example: Example) -> str:
        """Write an example, so that its last token is the one to read."""
        templates = _BARE if self.is_drill else _IN_WORDS
        return templates[subject].format(*(str(x).zfill(self.width) for x in example.numbers))


def examples_of(subject: Subject, digits: int) -> list[Example]:
    """Draw the examples of every split. Those `beyond` have one digit more."""
    draw = random.Random(digits)
    examples = []
    for split, numbers in _deal_numbers(draw, digits).items():
        if subject == "number":
            examples += [Example(split, (number,)) for number in numbers[: COUNTS[split]]]
        else:
            examples += [Example(split, pair) for pair in _pairs(draw, numbers, COUNTS[split])]
    return examples


def digits_of(value: int, places: int) -> list[int]:
    """Return the last digits of a number, from the units up."""
    return [value // 10**place % 10 for place in range(places)]


def _deal_numbers(draw: random.Random, digits: int) -> dict[Split, list[int]]:
    within = range(10 ** (digits - 1), 10**digits)
    numbers = draw.sample(within, min(len(within), _MOST_NUMBERS))
    fifth = len(numbers) // 5
    return {
        "train": numbers[2 * fifth :],
        "validation": numbers[fifth : 2 * fifth],
        "test": numbers[:fifth],
        "beyond": draw.sample(range(10**digits, 10 ** (digits + 1)), COUNTS["beyond"]),
    }


def _pairs(draw: random.Random, numbers: list[int], count: int) -> list[tuple[int, ...]]:
    """Draw distinct pairs. In every other one the larger number comes first."""
    pairs: dict[tuple[int, ...], None] = {}
    while len(pairs) < count:
        pairs[tuple(sorted(draw.sample(numbers, 2)))] = None
    return [pair[::-1] if turn % 2 else pair for turn, pair in enumerate(pairs)]
