"""New operands for an equation, such that the story round it still holds."""

import math
import random
from collections.abc import Iterator, Sequence, Set
from fractions import Fraction
from itertools import combinations, pairwise
from typing import NamedTuple

from numbench.text.equations import Equation, EquationStep, keeps_signs
from numbench.text.numerals import format_exact

_TRIES = 300
_MOST_RELATED = 8  # Numbers of a text. More are a table, and no story.
Operands = dict[Fraction, Fraction]  # From each old one to the new.


class Slot(NamedTuple):
    """An operand that can be drawn anew, and the decimal places that it is written with."""

    value: Fraction
    places: int


def redraw_operands(
    equation: Equation,
    slots: Sequence[Slot],
    others: Set[Fraction],
    scale: int,
    draw: random.Random,
) -> Operands:
    """Draw operands that give another answer, as many of them new as can be. There may be none.

    Each keeps its number of digits, before `scale`, and its order among the rest and the `others`
    of the text. Every step keeps its sign, and a whole result stays whole.
    """
    ranges = {slot: range_of(slot, others, scale) for slot in sorted(slots)}
    old = equation.steps(equation.operands)
    best: Operands = {}
    for _ in range(_TRIES if ranges and all(ranges.values()) else 0):
        drawn = {x.value: Fraction(draw.choice(units), 10**x.places) for x, units in ranges.items()}
        for new in _without_remainder(equation, drawn, old):
            is_allowed = all(_is_among(new[x.value] * 10**x.places, ranges[x]) for x in ranges)
            is_sound = is_allowed and _is_like(steps_with(equation, new), old)
            if is_sound and _keeps_relations(new, others, scale):
                best = max(best, new, key=_count_new)
        if _count_new(best) == len(ranges):
            break
    return best


def range_of(slot: Slot, others: Set[Fraction], scale: int) -> range:
    """Return the values that an operand can take, in units of its last place."""
    unit = 10**slot.places
    size = Fraction(10 ** (len(str(int(slot.value * unit))) - 1), unit)
    above = max((x for x in others | {Fraction(1)} if x < slot.value), default=0)
    below = min([10 * size, *(x for x in others if x > slot.value)])
    least = max(math.ceil(size * scale * unit), math.floor(above * scale * unit) + 1)
    return range(least, math.ceil(below * scale * unit))


def _is_among(units: Fraction, allowed: range) -> bool:
    return units.denominator == 1 and int(units) in allowed


def steps_with(equation: Equation, new: Operands) -> list[EquationStep]:
    """Evaluate an equation with some operands replaced. It has no steps if it divides by 0."""
    try:
        return equation.steps([new.get(operand, operand) for operand in equation.operands])
    except ZeroDivisionError:
        return []


def _without_remainder(
    equation: Equation, drawn: Operands, old: list[EquationStep]
) -> Iterator[Operands]:
    """Yield the operands as drawn, and then with each one moved so that a division may be exact.

    Large numbers all but never divide by chance.
    """
    yield drawn
    for step, before in zip(steps_with(equation, drawn), old, strict=False):
        if step.division and before.value.denominator == 1 and step.value.denominator > 1:
            above, below = step.division
            for key, value in drawn.items():
                for move in (-(above % below), above % below, -(value % below)):
                    yield drawn | {key: value + move}


def _is_like(new: list[EquationStep], old: list[EquationStep]) -> bool:
    """Tell whether each step keeps its sign and stays whole, while the answer changes."""
    if not new or new[-1].value == old[-1].value:
        return False
    if not keeps_signs(new, old) or broken_remainder(new, old):
        return False
    return "/" not in format_exact(new[-1].value) or "/" in format_exact(old[-1].value)


def broken_remainder(new: Sequence[EquationStep], old: Sequence[EquationStep]) -> int:
    """Return the denominator of the first step that was whole and no longer is, or else 0."""
    pairs = zip(new, old, strict=True)
    broken = (now.value.denominator for now, was in pairs if was.value.denominator == 1)
    return next((denominator for denominator in broken if denominator > 1), 0)


def _keeps_relations(new: Operands, others: Set[Fraction], scale: int) -> bool:
    """Tell whether the operands keep their order, and each sum of two its side of a third number.

    A story implies amounts that its equation never computes, which must not turn negative.
    """
    if not all(first < second for first, second in pairwise(new.values())):
        return False
    numbers = sorted([*new.items(), *((other, other * scale) for other in others)])
    return len(numbers) > _MOST_RELATED or all(
        (a + b > c) == (new_a + new_b > new_c)
        for (a, new_a), (b, new_b), (c, new_c) in combinations(numbers, 3)
    )


def _count_new(operands: Operands) -> int:
    return sum(old != new for old, new in operands.items())
