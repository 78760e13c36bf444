"""A table with its paragraphs, and the numbers in its cells."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

from numbench.text.quantities import Quantity, find_quantities
from numbench.text.rewrite import Span

Place = tuple[int, int]  # A row and a column.

_DASH = re.compile(r"[\s$€£]*[-–—−]+[\s%]*")
_WORD = re.compile(r"[^\W\d]{3}")
_NAMES_PERCENT = re.compile(r"(?i)%|\bpercent|\bper cent")
_YEAR = re.compile(r"(?<![\d,.])(?:19|20)\d\d(?![\d,]\d)")


class Cell(NamedTuple):
    """The number in a cell. A dash is 0, and has no digits."""

    value: Decimal  # As written, with its sign: -15 for `(15)%`.
    digits: Span | None
    is_percentage: bool


@dataclass(frozen=True)
class Document:
    """Some paragraphs and a table, whose first column labels its rows."""

    paragraphs: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]

    @cached_property
    def text(self) -> str:
        """The paragraphs, and then the table in Markdown.

        The table comes last, so that copies with other numbers in it begin alike.
        """
        lines = [f"| {' | '.join(x.replace('|', '/') for x in row)} |" for row in self.rows]
        lines.insert(1, "|" + "---|" * len(self.rows[0]))
        return "\n".join([*self.paragraphs, "", *lines, ""])

    @cached_property
    def cells(self) -> dict[Place, Cell]:
        """The cells that hold a number, row by row."""
        cells = {
            (row, column): cell
            for row, texts in enumerate(self.rows)
            for column, text in enumerate(texts)
            if column and (cell := _read_cell(text))
        }
        return {
            place: cell._replace(is_percentage=True) if self._lacks_sign(place, cells) else cell
            for place, cell in cells.items()
        }

    def _lacks_sign(self, place: Place, cells: Mapping[Place, Cell]) -> bool:
        """Tell whether a cell is a percentage by its heading, its label or its column."""
        row, column = place
        if abs(cells[place].value) > 100 or re.search("[$€£]", self.rows[row][column]):
            return False
        above = (x[column] for at, x in enumerate(self.rows[:row]) if (at, column) not in cells)
        if _NAMES_PERCENT.search(" ".join([self.label(place), *above])):
            return True
        # Accountants put the sign on a column's first and last number alone.
        signs = [x.is_percentage for (_, at), x in cells.items() if at == column and x.digits]
        return bool(signs) and signs[0] and signs[-1]

    @cached_property
    def neighbours(self) -> list[tuple[Place, Place]]:
        """The pairs of amounts that follow each other in a row, such as those of two years."""
        amounts = [x for x, cell in self.cells.items() if cell.value and not cell.is_percentage]
        return [(a, b) for a, b in pairwise(amounts) if a[0] == b[0]]

    def label(self, place: Place) -> str:
        """Return the words at the start of a cell's row."""
        return self.rows[place[0]][0]

    def headings(self, place: Place) -> list[str]:
        """Return the words above a cell, the nearest first."""
        row, column = place
        above = reversed(range(row))
        return [self.rows[at][column] for at in above if (at, column) not in self.cells]

    def year(self, place: Place) -> int | None:
        """Return the year that a cell's column or else its row is of, if it names just one."""
        named = next(filter(None, map(years_in, [*self.headings(place), self.label(place)])), [])
        return named[0] if len(named) == 1 else None

    def with_values(self, values: Mapping[Place, Decimal]) -> Self:
        """Return the document with other digits in some cells. Their signs must be the same."""
        rows = list(map(list, self.rows))
        for (row, column), value in values.items():
            digits = self.cells[row, column].digits
            assert digits, "A dash stays 0."
            text, (start, end) = rows[row][column], digits
            rows[row][column] = text[:start] + digits_like(value, text[start:end]) + text[end:]
        return replace(self, rows=tuple(map(tuple, rows)))


def years_in(text: str) -> list[int]:
    """Return the years that a text names, in order."""
    return list(map(int, _YEAR.findall(text)))


def as_decimal(quantity: Quantity) -> Decimal:
    """Return a quantity's number with the decimal places that it is written with."""
    return Decimal(int(quantity.number * 10**quantity.places)).scaleb(-quantity.places)


def digits_like(value: Decimal, model: str) -> str:
    """Write a value without its sign, and with commas unless the numeral `model` goes without."""
    goes_without = re.match(r"\d{4}", model)
    return format(abs(value), "f" if goes_without else ",f")


def _read_cell(text: str) -> Cell | None:
    if _DASH.fullmatch(text):
        return Cell(Decimal(0), None, "%" in text)
    if _WORD.search(re.sub(r"\b[A-Z]{3}\b|[mb]illion|cents|years|days|bps|pts", "", text)):
        return None
    if not (quantities := find_quantities(text)):
        return None
    first, *notes = quantities
    if first.role not in ("amount", "percentage") or first.form != "digits":
        return None
    # After its number a cell can have marks of footnotes, but no other end of a range.
    if any(text[x.numeral[0] - 1] != "(" for x in notes):
        return None
    is_bracketed = "(" in text[: first.numeral[0]]
    value = -abs(as_decimal(first)) if is_bracketed else as_decimal(first)
    return Cell(value, first.numeral, "%" in text)
