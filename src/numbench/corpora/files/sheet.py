"""The table that every tabular format is read into, the options for reading, and its cells."""

import ast
import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from numbench.corpora.files.limits import RECORD_CHARACTERS, record_too_long
from numbench.io.errors import UserError, suggest
from numbench.io.spool import Spool

NumberedRow = tuple[int, list[Any]]  # The number of its line or row, and its cells.


@dataclass
class Sheet:
    """A table whose rows know where they stood in the file, for error messages."""

    name: str
    columns: list[str]
    unit: str = "row"
    records: Spool[NumberedRow] = field(default_factory=Spool)
    # For each row with more fields than the header, the column into which they were joined.
    spilled: dict[int, int] = field(default_factory=dict)
    overlong: list[int] = field(default_factory=list)  # Rows whose extra fields are all empty.
    shards: list[tuple[int, str, str]] = field(default_factory=list)  # First row, name and unit.
    separator: str = ""  # This and the next two fields apply to delimited files.
    quoting: str = "none"  # How a quotation mark is written within a field.
    skips_spaces: bool = False  # Whether spaces after a separator are no part of the field.
    encoding: str = ""  # Of a file of text.
    page: str = ""  # Of a workbook.

    def add(self, number: int, cells: list[Any]) -> None:
        """Append a row. Refuse one that is longer than the limit."""
        self.records.append((number, cells))
        if sum(len(cell) for cell in cells if isinstance(cell, str)) > RECORD_CHARACTERS:
            raise record_too_long(self.place(-1))

    def place(self, row: int) -> str:
        """Return a row's place in the file, such as `tickets.csv, line 12`."""
        name, unit = self.name, self.unit
        if self.shards:
            shard = bisect_right(self.shards, row % len(self.records), key=lambda x: x[0]) - 1
            _, name, unit = self.shards[shard]
        return f"{name}, {unit} {self.records[row][0]}"

    def find(self, name: str) -> int | None:
        """Return a column's index, or None. Case and punctuation only tell two matches apart."""
        matches = [index for index, column in enumerate(self.columns) if column == name] or [
            index
            for index, column in enumerate(self.columns)
            if column_key(column) == column_key(name)
        ]
        if len(matches) > 1:
            raise UserError(f"{self.name} has {len(matches)} columns named '{name}'. Rename one.")
        return matches[0] if matches else None

    def require(self, name: str) -> int:
        """Return a column's index, or raise an error that suggests the nearest name."""
        index = self.find(name)
        if index is None:
            raise UserError(f"{self.name} has no column '{name}'. {suggest(name, self.columns)}")
        return index

    def column(self, index: int | None) -> Iterator[Any]:
        """Yield a column's values as they were read."""
        return (cell_at(cells, index) for _, cells in self.records)

    def cells(self, index: int) -> list[Any]:
        return list(self.column(index))

    def texts(self, index: int) -> list[str]:
        """Return a column's values as text."""
        return list(map(as_text, self.column(index)))

    def refuse_spill(self, text_column: int | None = None) -> None:
        """Refuse a row with more fields than the header, unless they continue its text column."""
        for row, column in self.spilled.items():
            if column != text_column:
                raise self.stray_separator(row)

    def stray_separator(
        self, row: int, sign: str = "has more fields than there are columns"
    ) -> UserError:
        return UserError(
            f"{self.place(row)} {sign}. Put quotation marks round a value that holds the separator."
        )


def cell_at(cells: Sequence[Any], index: int | None) -> Any:
    """Return a row's value, or None where the row is short or there is no such column."""
    return cells[index] if index is not None and index < len(cells) else None


@lru_cache(maxsize=256)  # It also reads the name of each row's split.
def column_key(name: str) -> str:
    """Return a column's name without case and punctuation, for comparing."""
    return re.sub(r"[\W_]", "", name.casefold())


def as_text(cell: Any) -> str:
    """Return a cell as text. Only a missing value is empty: `NA` and `007` stay as they are."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "replace")
    text = "" if cell is None else str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.encode("utf-8", "replace").decode())
    return text.replace("\0", "")


def filled_width(cells: Sequence[Any]) -> int:
    """Count a row's cells, up to the last that is not empty."""
    return next((at + 1 for at in reversed(range(len(cells))) if as_text(cells[at]).strip()), 0)


_ITEM = r"""(?: '(?:[^'\\\n]|\\[\\'nt])*+' | "(?:[^"\\\n]|\\[\\"nt])*+" | -?[0-9]{1,9}(?:\.0)? )"""
_WRITTEN_LIST = re.compile(rf"\[ \s* (?: {_ITEM} (?: ,\s* {_ITEM} )*+ )? \s* \]", re.VERBOSE)


def as_list(cell: Any) -> list[Any] | None:
    """Return the list that a cell holds, or None. pandas writes one into CSV as `['a', 'b']`."""
    if isinstance(cell, str) and cell.startswith("[") and _WRITTEN_LIST.fullmatch(cell):
        try:
            return ast.literal_eval(cell)
        except (SyntaxError, ValueError):  # Such as `[007]`.
            return None
    return cell if isinstance(cell, list) else None


@dataclass(frozen=True)
class Dialect:
    """The user's options for reading a file. Any left as None is detected from the content."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: bool | None = None
