"""New operands for an equation of many steps, found by moving one or two at a time.

Operands that are all drawn at once would seldom keep every step whole. So the walk starts from the
old ones, which do, and takes only moves that keep it so.
"""

import random
from collections.abc import Iterator, Sequence, Set
from fractions import Fraction
from itertools import combinations, pairwise

from numbench.tasks.problems.redrawing import (
    Operands,
    Slot,
    broken_remainder,
    range_of,
    steps_with,
)
from numbench.text.equations import Equation, EquationStep, keeps_signs

_SWEEPS = 3
_TRIES = 12  # For one operand in one sweep.
_MOST_PLACES = 2  # Of a step, unless it had more: money has cents.


def walk_operands(
    equation: Equation,
    slots: Sequence[Slot],
    fixed: Set[Fraction],
    factor: int,
    draw: random.Random,
) -> Operands:
    """Draw operands of `factor` times the size that give another answer. There may be none.

    They keep their order, among the `fixed` amounts too. So if only some can be larger, those are
    the largest. Every step keeps its sign, and a whole result stays whole.
    """
    ordered = sorted(slots)
    starts = range(len(ordered) if factor > 1 else 1)
    walks = (_Walk(equation, ordered, ordered[at:], fixed, factor) for at in starts if ordered)
    walk = next((walk for walk in walks if walk.is_sound(walk.start)), None)
    return walk.run(draw) if walk else {}


class _Walk:
    """The search for new values of the `moved` slots."""

    def __init__(
        self,
        equation: Equation,
        slots: Sequence[Slot],
        moved: Sequence[Slot],
        fixed: Set[Fraction],
        factor: int,
    ) -> None:
        self._equation, self._old = equation, equation.steps(equation.operands)
        self._ranges = {slot: range_of(slot, set(), factor) for slot in moved}
        self.start = {slot.value: slot.value * factor for slot in moved}
        self._amounts = sorted({*fixed, *(slot.value for slot in slots)})
        # The answer may count some of these, such as the guests who go without.
        self._above_answer = [x for x in self._amounts if x > self._old[-1].value][:1]
        # Two parts of a whole must not outgrow it, though no step may compute what is left.
        self._parts = [(a, b, c) for a, b, c in combinations(self._amounts, 3) if a + b <= c]

    def run(self, draw: random.Random) -> Operands:
        """Move each operand once, and again while the answer is the old one."""
        now, slots = self.start, list(self._ranges)
        for _ in range(_SWEEPS):
            draw.shuffle(slots)
            for slot in slots:
                if now[slot.value] == self.start[slot.value] or self._has_old_answer(now):
                    now = next(filter(self.is_sound, self._moves(now, slot, draw)), now)
        return {} if self._has_old_answer(now) else now

    def is_sound(self, new: Operands) -> bool:
        """Tell whether the story holds with these operands."""
        if not all(a < b for a, b in pairwise(new.get(x, x) for x in self._amounts)):
            return False
        steps = steps_with(self._equation, new)
        if not steps or not keeps_signs(steps, self._old) or broken_remainder(steps, self._old):
            return False
        if any(steps[-1].value >= new.get(x, x) for x in self._above_answer):
            return False
        return all(map(_is_as_simple, steps, self._old)) and all(
            _keeps_parts(triple, new) for triple in self._parts
        )

    def _has_old_answer(self, new: Operands) -> bool:
        return steps_with(self._equation, new)[-1].value == self._old[-1].value

    def _moves(self, now: Operands, slot: Slot, draw: random.Random) -> Iterator[Operands]:
        """Yield operands in which one slot has another value."""
        unit, at = Fraction(1, 10**slot.places), now[slot.value]
        allowed = self._between_neighbours(now, slot)
        for units in draw.sample(allowed, min(len(allowed), _TRIES)):
            distance, stride = units * unit - at, unit
            while (move := round(distance / stride) * stride) and self._allows(slot, at + move):
                yield (new := now | {slot.value: at + move})
                steps = steps_with(self._equation, new)
                if not (steps and (remainder := broken_remainder(steps, self._old))):
                    break
                # A divisor can take its dividend along, and a dividend can move by whole divisors.
                for other in self._ranges:
                    along = now[other.value] * (at + move) / at
                    if other != slot and self._allows(other, along):
                        yield new | {other.value: along}
                stride *= remainder

    def _between_neighbours(self, now: Operands, slot: Slot) -> range:
        """Return the values that keep a slot's size and its place, in units of its last digit."""
        whole, unit = self._ranges[slot], 10**slot.places
        others = [(x, now.get(x, x) * unit) for x in self._amounts]
        least = max([whole.start, *(int(new) + 1 for old, new in others if old < slot.value)])
        return range(
            least, min([whole.stop, *(int(new) for old, new in others if old > slot.value)])
        )

    def _allows(self, slot: Slot, value: Fraction) -> bool:
        units = value * 10**slot.places
        return units.denominator == 1 and units.numerator in self._ranges[slot]


def _is_as_simple(now: EquationStep, was: EquationStep) -> bool:
    """Tell whether a step that was no whole number is still a share, or needs no more decimals."""
    if was.value.denominator == 1:
        return True
    has_few_places = was.value.denominator * 10**_MOST_PLACES % now.value.denominator == 0
    return has_few_places and (now.value < 1) == (was.value < 1)


def _keeps_parts(triple: tuple[Fraction, Fraction, Fraction], new: Operands) -> bool:
    a, b, c = triple
    left = new.get(c, c) - new.get(a, a) - new.get(b, b)
    return left == 0 if a + b == c else left > 0
