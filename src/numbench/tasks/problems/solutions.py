"""Redraw a problem from the calculations of its worked solution, such as `<<16-3-4=9>>`.

Each operand is traced to a number of the question, an earlier result, or a constant that a word
gives. Where it could be more than one of them, they all keep their values.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from numbench.io.files import digest_text
from numbench.tasks.item import Item
from numbench.tasks.problems.redrawing import Slot
from numbench.tasks.problems.variants import (
    FACTOR_OF,
    Problem,
    plain_amounts,
    readings_of,
    size_of,
    with_operands,
)
from numbench.tasks.problems.walking import walk_operands
from numbench.text.equations import Equation, Implied, implied_numbers, parse_equation
from numbench.text.numerals import format_exact
from numbench.text.quantities import Quantity

_NOTE = re.compile(r"<<\+?([^<>=]*)=([^<>=]*)>>")
_UNNOTED = re.compile(r"(?<![\w.])([($]*\d[-+*/x×−–()$\d,. ]*)= ?\$?(\d[\d,]*(?:\.\d+)?)(?![\d/])")
_FLOAT_NOISE = Fraction(1, 10**9)  # A note's result can be 10.000000000000002.
_SMALL = 12  # A solver may count so many things, and write down only the count.
# Solutions take more for granted than the equations of SVAMP do.
_ALSO_IMPLIED: Implied = [
    (("0.5", 50), [r"half|halves|halfway"]),
    (("0.25",), [r"quarters?|fourth"]),
    (("0.01", "0.05", "0.1"), [r"nickels?|dimes?|penn(?:y|ies)|cents?"]),
    ((2,), [r"both|twins?|weekends?|and back|each way|parents|semi\w+|bi-?\w+ly"]),
    ((5,), [r"weekdays?|(?:work|school) ?(?:week|days?)|monday (?:to|through) friday"]),
    ((7,), [r"week\w*"]),
    ((12,), [r"year\w*|annual\w*"]),
    ((30, 31), [r"month\w*|april|june|september|november|december", r"days?|daily"]),
    ((60,), [r"hour\w*"]),
]

_LISTS_THINGS = re.compile(
    r"(?i)\b(?:first|(?<!per )second|third|fourth|fifth|last|average|\d(?:st|nd|rd|th))\b|:(?!\d)"
)
_REFERS_BACK = re.compile(r"(?i)\b(?:the|all|these|those|his|her|their|both|other|first|last) \Z")
_AFTER_AN = re.compile(r"(?i)\ban \$?\Z")
# Amounts that the calendar or the clock bounds, such as `5 days a week` and `9 am`.
_BOUNDED = re.compile(
    r"(?i) ?[ap]\.?m\b| o.clock| (?:days? (?:a|per|each|every|in|of) "
    r"(?:a |the |this |that )?(?:week|month|year)"
    r"|(?:weeks|cups) in\b"
    r"|hours? (?:a|per|each|every) day|(?:weeks?|months?) (?:a|per|each|every|in a) year)"
)


class Trace(NamedTuple):
    """A solution as one equation, and the amounts of its question."""

    equation: Equation
    movable: list[Quantity]
    fixed: set[Fraction]  # The amounts that stay, among which the others keep their order.


class _Result(NamedTuple):
    """An earlier calculation, written out down to the numbers that it rests on."""

    written: str
    sources: set[Fraction]


@dataclass(frozen=True)
class SolvedProblem(Problem):
    """A problem whose worked solution has notes for a calculator."""

    solution: str = ""

    @property
    def has_working(self) -> bool:
        return "=" in self.solution

    def changed(self, variant: str, seed: int = 0) -> Item | None:
        if not self._trace:
            return None
        (equation, movable, fixed), factor = self._trace, FACTOR_OF[variant]
        slots = [Slot(size_of(x), x.places) for x in movable]
        draw = random.Random(digest_text(self.item.text, factor, seed))
        if not (new := walk_operands(equation, slots, fixed, factor, draw)):
            return None
        item = with_operands(self.item, equation, movable, new)
        # Its transcript has the same keys as that of a question on a table.
        return replace(item, working="", details={"context": "", "scale": "", **item.details})

    @cached_property
    def _trace(self) -> Trace | None:
        traces = (_traced(self.item, x) for x in (self.solution, _fully_noted(self.solution)))
        return next(filter(None, traces), None)


def _fully_noted(solution: str) -> str:
    """Give a note to each line that calculates without one, as `he has 25 - 2 = 23` does."""
    lines = solution.split("\n")
    return "\n".join(x if "<<" in x else _UNNOTED.sub(r"<<\1=\2>>", x) for x in lines)


def _traced(item: Item, solution: str) -> Trace | None:
    """Join a solution's calculations into one equation. It is None if they leave any step out."""
    text, steps = item.text, _calculations(solution)
    if not steps or (steps[-1].answer,) != item.values:
        return None
    uses = Counter(operand for step in steps for operand in step.operands)
    readings = {x: _operands_from(x, item) for x in item.asked.quantities_in(text)}
    # A number that no calculation uses was compared, or worked with in the head.
    if any(_must_be_used(x) and not found & uses.keys() for x, found in readings.items()):
        return None
    constants = {Fraction(0), Fraction(1), *implied_numbers(text)}
    constants |= implied_numbers(text, _ALSO_IMPLIED)
    given = Counter([*constants, *(value for found in readings.values() for value in found)])
    if not (joined := _joined(steps, given, uses)):
        return None
    equation, unclear = joined
    amounts = [x for x in plain_amounts(list(readings), text) if x.role == "amount"]
    movable = [
        x
        for x in amounts
        if readings[x] & uses.keys() == {size_of(x)} and size_of(x) not in unclear
        if not _is_tied_to_words(x, text)
    ]
    units = {x.unit for x in movable}  # A price is not compared with a count.
    fixed = [x for x in amounts if x not in movable and not _BOUNDED.match(text, x.end)]
    return Trace(equation, movable, {size_of(x) for x in fixed if x.unit in units} - constants)


def _calculations(solution: str) -> list[Equation]:
    """Parse a solution's notes. There are none if one cannot be read, or rounds its result."""
    steps = []
    for left, right in _NOTE.findall(solution):
        step, result = parse_equation(left), parse_equation(right)
        if not (step and result) or abs(step.answer - result.answer) > _FLOAT_NOISE:
            return []
        if len(step.operands) > 1:  # `<<125=125>>` computes nothing.
            steps.append(step)
    return steps


def _joined(
    steps: list[Equation], given: Counter[Fraction], uses: Counter[Fraction]
) -> tuple[Equation, set[Fraction]] | None:
    """Put each earlier result's calculation in its place, and find the numbers that must stay."""
    results: dict[Fraction, list[_Result]] = {}
    unused, unclear = set[Fraction](), set[Fraction]()
    for step in steps:
        parts = []
        for operand in step.operands:
            earlier = results.get(operand, [])
            if not (origins := len(earlier) + given[operand]):
                return None
            unused.discard(operand)
            if origins > 1 or (uses[operand] > 1 and operand <= _SMALL):
                unclear |= {operand}.union(*(result.sources for result in earlier))
            is_result = earlier and origins == 1
            parts.append(earlier[0] if is_result else _Result(format_exact(operand), {operand}))
        written = step.shape.replace("#", "{}").format(*(part.written for part in parts))
        sources = set[Fraction]().union(*(part.sources for part in parts))
        results.setdefault(step.answer, []).append(_Result(f"({written})", sources))
        unused.add(step.answer)
    # A result that nothing uses was compared with another, and the outcome may not hold.
    equation = parse_equation(written) if unused == {steps[-1].answer} else None
    return (equation, unclear) if equation else None


def _operands_from(quantity: Quantity, item: Item) -> set[Fraction]:
    """Return the operands that a quantity can give unaided: 0.8 for `20%`, 0.5 for `50 cents`."""
    found, size = readings_of(quantity, item), size_of(quantity)
    if quantity.role == "percentage":
        found |= {Fraction(1, 100), 1 + size / 100, 1 - size / 100, 100 + size, 100 - size}
    elif item.text.startswith((" cent", "-cent"), quantity.end):
        found.add(size / 100)
    elif item.text.startswith((" minute", "-minute"), quantity.end):
        found.add(size / 60)
    return found


def _must_be_used(quantity: Quantity) -> bool:
    is_amount = quantity.role in ("amount", "percentage") and size_of(quantity) != 1
    return is_amount and (quantity.form != "words" or size_of(quantity) > _SMALL)


def _is_tied_to_words(amount: Quantity, text: str) -> bool:
    """Tell whether the words round an amount could be false of another, as in `the 3 boys`."""
    if _BOUNDED.match(text, amount.end) or _AFTER_AN.search(text, 0, amount.numeral[0]):
        return True
    is_of_weeks = size_of(amount) <= 7 or size_of(amount) % 7 == 0  # `14 days, in these two weeks`.
    if is_of_weeks and text.startswith(" day", amount.end) and "week" in text:
        return True
    may_count_listed_things = not amount.unit and not amount.places and size_of(amount) <= 7
    return may_count_listed_things and bool(
        _LISTS_THINGS.search(text) or _REFERS_BACK.search(text, 0, amount.start)
    )
