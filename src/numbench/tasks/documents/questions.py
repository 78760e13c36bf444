"""An arithmetic question on a document, and whether its equation is plainly what it asks.

Published equations were written by people, and some take a change backwards or drop a sign. Such a
question keeps its published answer, but no new answer is computed from its equation.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from numbench.tasks.documents.document import Document, Place, years_in
from numbench.tasks.item import Item
from numbench.text.equations import Equation
from numbench.text.expected import read_scale, scales_named_in
from numbench.text.numerals import format_exact

PLACES = 2  # The decimals to which an answer is rounded.

_NEGATED = re.compile(r"(?:\A|[-+*/(])-\Z")
_CONSTANT = re.compile(r"(?:\)/|\*)\Z")
_CHANGE = re.compile(r"\(*#-\(?-?#\)*(?P<relative>/#\)*(?:\*#)?)?|\(*-#-\(?-?#\)*")
_CHOOSES = re.compile(r"(?i)\b(?:largest|smallest|highest|lowest|top|exceed\w*|above|below|if)\b")
_ASKS_RATE = re.compile(r"(?i)%|percent|ratio|proportion|margin|\brate\b|growth")
_ASKS_RELATIVE_CHANGE = re.compile(r"(?i)(?:%|percent\w*) (?:change|increase|decrease|difference)")
_FROM_TO = re.compile(r"(?i)\bfrom\b.*\bto\b")


class Operand(NamedTuple):
    """A number of an equation, and the cells that hold it. A constant has none."""

    value: Fraction
    is_negated: bool
    places: list[Place]


@dataclass(frozen=True)
class Question:
    """A question on a document. Its answer and its equation count in its `scale`."""

    id: str
    group: str
    document: Document
    text: str
    answer: Decimal
    scale: str
    equation: Equation | None

    def as_item(self) -> Item:
        """Make the item that is asked, with its working for use as a solved example."""
        written, size = f"{self.answer:f}", read_scale(self.scale) or 1
        working = f"The answer is {written} {self.scale}".strip().replace(" percent", "%") + "."
        if self.equation:
            working = f"{self.written_equation} = {written}. {working}"
        return Item(
            self.text,
            format_exact(Fraction(self.answer) * min(size, 1)),
            {"scale": self.scale},
            working=working,
            id=self.id,
            group=self.group,
            context=self.document.text,
            scale=self.scale,
            written=written,
        )

    @property
    def written_equation(self) -> str:
        assert self.equation
        return self.equation.written(self.equation.operands)

    def operands(self) -> list[Operand]:
        """Trace each operand to the cells of that size."""
        assert self.equation
        befores = re.sub(r"\s", "", self.equation.shape).split("#")
        return [
            Operand(
                value,
                bool(_NEGATED.search("#".join(befores[: at + 1]))),
                [] if self._is_constant(value, befores[at]) else list(self._places_of(value)),
            )
            for at, value in enumerate(self.equation.operands)
        ]

    def is_plain(self) -> bool:
        """Tell whether a careful reader would compute what the equation does, sign and all."""
        if not self.equation or _CHOOSES.search(self.text):
            return False
        traced = [x for x in self.operands() if x.places]
        shape = re.sub(r"\s", "", self.equation.shape)
        return (
            bool(traced)
            and self._keeps_signs(traced, shape)
            and self._has_right_scale(traced, shape)
            and self._has_right_years(traced)
            and self._has_right_direction(traced, shape)
        )

    def _is_constant(self, value: Fraction, before: str) -> bool:
        """Tell the 100 of a percentage, and the count of an average, from cells that equal them."""
        assert self.equation
        is_count = value.denominator == 1 and 2 <= value <= self.equation.shape.count("+") + 1
        return bool(_CONSTANT.search(before)) and (value == 100 or is_count)

    def _places_of(self, value: Fraction) -> Iterator[Place]:
        return (x for x, cell in self.document.cells.items() if value and abs(cell.value) == value)

    def _keeps_signs(self, traced: list[Operand], shape: str) -> bool:
        """Tell whether each operand has its cell's sign, and no rate is of a negative number."""
        cells = self.document.cells
        if any(x.is_negated for x in traced) and re.search(r"/\(?-|/#\)*\*", shape):
            return False
        is_all_negated = shape.startswith("-(") and shape.count("-") == 1
        return all(
            any((cells[place].value < 0) == (x.is_negated or is_all_negated) for place in x.places)
            for x in traced
        )

    def _has_right_scale(self, traced: list[Operand], shape: str) -> bool:
        size, named = read_scale(self.scale) or 1, scales_named_in(self.document.text)
        are_rates = any(self.document.cells[x.places[0]].is_percentage for x in traced)
        is_relative = bool((change := _CHANGE.fullmatch(shape)) and change["relative"])
        # A percentage change in a percentage may be meant in points.
        if _ASKS_RELATIVE_CHANGE.search(self.text) and (are_rates or "/" not in shape):
            return False
        if is_relative and not _ASKS_RATE.search(self.text):
            return False
        if size < 1:  # A share must have been multiplied by 100.
            return are_rates or "*" in shape
        return size == 1 or (not are_rates and (not named or size in named))

    def _years_of(self, operand: Operand) -> set[int | None]:
        return set(map(self.document.year, operand.places))

    def _has_right_years(self, traced: list[Operand]) -> bool:
        """Tell whether the cells are of the years that are asked about, where both name any."""
        asked, years = years_in(self.text), list(map(self._years_of, traced))
        if not asked or any(None in each for each in years):
            return True
        span = {*range(min(asked), max(asked) + 1)}
        if len(span) == 1:  # A change in one year is from the year before.
            span.add(asked[0] - 1)
        return all(each & span for each in years) and {*asked} <= set[int | None]().union(*years)

    def _has_right_direction(self, traced: list[Operand], shape: str) -> bool:
        """Tell whether a change is the later figure less the earlier, and is of the earlier."""
        if "difference" in self.text.lower() and self.answer < 0:
            return False
        if not (change := _CHANGE.fullmatch(shape)) or len(traced) < 2:
            return True
        assert self.equation
        if change["relative"] and self.equation.operands[1] != self.equation.operands[2]:
            return False
        asked = years_in(self.text)
        if len(asked) == 2 and asked[0] > asked[1] and _FROM_TO.search(self.text):
            return False
        later, earlier = (max(x or 0 for x in self._years_of(each)) for each in traced[:2])
        return later >= earlier or not later


def rounded(value: Fraction, scale: str) -> Decimal:
    """Round an answer. It shows its zeros if it is a percentage or inexact, since they count."""
    answer = Decimal(round(value * 10**PLACES)).scaleb(-PLACES)
    return answer if scale == "percent" or answer != value else Decimal(format_exact(value))
