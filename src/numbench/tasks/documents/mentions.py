"""Find where prose repeats a figure of its table, as `$9.2 million` does 9,174 thousand."""

import re
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple

from numbench.tasks.documents.document import Document, Place, as_decimal, digits_like
from numbench.tasks.documents.formulas import Values, last_place, significant_digits
from numbench.text.quantities import Quantity, find_quantities
from numbench.text.rewrite import Edit, rewrite

_TABLE_SCALES = (1, 10**3, 10**6)
_FOOTNOTE_MARK = re.compile(r"(?m)^\((\d+)\)")


class Figure(NamedTuple):
    """An amount or a percentage in prose."""

    quantity: Quantity
    number: Decimal  # As written, without its sign.

    def factor_to(self, value: Decimal, is_percentage: bool) -> Decimal | None:
        """Return what a table's value is multiplied by to give this figure, if it states that."""
        if is_percentage != (self.quantity.role == "percentage"):
            return None
        scales = _TABLE_SCALES[: 1 if is_percentage else None]
        factors = (Decimal(scale) / self.quantity.scale for scale in scales)
        return next((x for x in factors if self.rounded(value * x) == self.number), None)

    def rounded(self, value: Decimal) -> Decimal:
        """Round a value's size to this figure's decimal places."""
        return abs(value).quantize(self.number, ROUND_HALF_UP)


def figures_in(text: str) -> list[Figure]:
    """Return a text's figures. A footnote's mark is none, nor is a lone digit with no unit."""
    marks = {found.span(1) for found in _FOOTNOTE_MARK.finditer(text)}
    figures = [
        Figure(x, abs(as_decimal(x)))
        for x in find_quantities(text)
        if x.role in ("amount", "percentage") and x.form == "digits" and x.number
        if x.numeral not in marks
    ]
    return [x for x in figures if x.quantity.unit or x.quantity.scale > 1 or x.number >= 10]


class Prose:
    """A text beside a table, whose figures follow the cells that they repeat."""

    def __init__(self, text: str, document: Document) -> None:
        self._text, self._cells, self._neighbours = text, document.cells, document.neighbours
        self._figures = [x for x in figures_in(text) if significant_digits(x.number) > 1]

    def following(self, new: Values) -> str | None:
        """Return the text for the table's new values, or None if a figure cannot follow them."""
        changed = [place for place, cell in self._cells.items() if new[place] != cell.value]
        edits = []
        for figure in self._figures:
            if not any(self._repeated(figure, changed, new)):
                if self._states_old_change(figure, changed):
                    return None
                continue
            number, *others = set(self._repeated(figure, list(self._cells), new))
            if others:
                return None
            start, end = figure.quantity.numeral
            edits.append(Edit(start, end, digits_like(number, self._text[start:end])))
        return rewrite(self._text, edits).text

    def _states_old_change(self, figure: Figure, changed: list[Place]) -> bool:
        """Tell whether a figure is the rise or fall between two cells, of which one has changed."""
        for pair in self._neighbours:
            if pair[0] in changed or pair[1] in changed:
                a, b = (self._cells[place].value for place in pair)
                growths = (figure.factor_to(100 * (a - b) / base, True) for base in (a, b))
                # The prose may subtract before rounding, and the table after.
                changes = (a - b + off * last_place(a) for off in (0, 1, -1))
                if any(figure.factor_to(x, False) for x in changes) or any(growths):
                    return True
        return False

    def _repeated(self, figure: Figure, places: list[Place], new: Values) -> Iterator[Decimal]:
        """Yield what a figure becomes by each of these cells that it repeats."""
        for place in places:
            cell = self._cells[place]
            if factor := figure.factor_to(cell.value, cell.is_percentage):
                yield figure.rounded(new[place] * factor)
