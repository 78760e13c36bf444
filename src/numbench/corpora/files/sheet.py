"""Rows under a header: what every tabular format is read into."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

from numbench.io.errors import UserError, say, suggest

Record = tuple[int, list[Any]]  # The number of its line or row, and its cells.
_ROWS_SEARCHED = 12  # How far down a header is looked for.
_LONGEST_NAME = 40


@dataclass
class Sheet:
    """A table whose rows know where they stood in the file, for error messages."""

    name: str
    columns: list[str]
    records: list[Record]
    unit: str = "row"
    spilled: list[int] = field(default_factory=list)  # Rows whose last cell took in further ones.

    def place(self, row: int) -> str:
        """Where a row stands, such as `tickets.csv, line 12`."""
        return f"{self.name}, {self.unit} {self.records[row][0]}"

    def find(self, name: str) -> int | None:
        """A column's index, or None. Case and punctuation count only to tell two apart."""
        matches = [index for index, column in enumerate(self.columns) if column == name] or [
            index
            for index, column in enumerate(self.columns)
            if column_key(column) == column_key(name)
        ]
        if len(matches) > 1:
            raise UserError(f"{self.name} has {len(matches)} columns named '{name}'. Rename one.")
        return matches[0] if matches else None

    def require(self, name: str) -> int:
        """A column's index, or an error that suggests the nearest name."""
        index = self.find(name)
        if index is None:
            raise UserError(f"{self.name} has no column '{name}'. {suggest(name, self.columns)}")
        return index

    def cells(self, index: int) -> list[Any]:
        """A column's values as they were read, with None where a row is short."""
        return [cells[index] if index < len(cells) else None for _, cells in self.records]

    def texts(self, index: int) -> list[str]:
        """A column's values as text."""
        return [as_text(cell) for cell in self.cells(index)]

    def refuse_spill(self) -> None:
        """Refuse a table in which a row had more fields than the header."""
        if self.spilled:
            raise UserError(
                f"{self.place(self.spilled[0])} has more fields than the header has names. "
                "Put quotation marks round a value that holds the separator."
            )


def column_key(name: str) -> str:
    """A name without its case and punctuation, for comparing."""
    return re.sub(r"[\W_]", "", name.casefold())


def as_text(cell: Any) -> str:
    """A cell as text. Only a missing value is empty: `NA` and `007` stay as they are."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(cell).removesuffix(".0")
    if isinstance(cell, bytes):
        return cell.decode("utf-8", "replace")
    text = "" if cell is None else str(cell).encode("utf-8", "replace").decode()
    return unicodedata.normalize("NFC", text).replace("\0", "")


def label_key(label: str) -> str:
    """A label in a form for comparing: `Spam`, `spam.` and `ｓｐａｍ` are one."""
    return unicodedata.normalize("NFKC", label).casefold().strip().removesuffix(".")


def filled_width(cells: Sequence[Any]) -> int:
    """The width without empty cells at the end."""
    return next((at + 1 for at in reversed(range(len(cells))) if as_text(cells[at]).strip()), 0)


def named_header(records: Sequence[Record], known: Collection[str]) -> int | None:
    """The first row with a known column name that does not come again below it."""
    for at, (_, cells) in enumerate(records[:_ROWS_SEARCHED]):
        below = [other for _, other in records[at + 1 : at + 1 + _ROWS_SEARCHED]]
        is_title = filled_width(cells) == 1 and below and min(map(filled_width, below)) > 1
        names = {column_key(as_text(cell)[:_LONGEST_NAME]) for cell in cells} & set(known)
        again = {
            column_key(as_text(cell)[:_LONGEST_NAME])
            for row in below
            if row != cells
            for cell in row
        }
        if names - again and not (at == 0 and is_title and named_header(records[1:], known) == 0):
            return at
    return None


def under_header(
    name: str, records: list[Record], known: Collection[str], unit: str, separator: str = ","
) -> Sheet:
    """Find the header below any title. Without one, the columns are named 1, 2 and so on."""
    records = [record for record in records if filled_width(record[1])]
    if not records:
        raise UserError(f"{name} has no rows. Check that it was saved whole.")
    first = named_header(records, known)
    has_header = first is not None
    if first is None:
        usual = Counter(filled_width(cells) for _, cells in records[:200]).most_common(1)[0][0]
        first = next(
            at for at, (_, cells) in enumerate(records) if filled_width(cells) >= min(usual, 2)
        )
        has_header = _looks_like_header(records[first][1], records[first + 1 : first + 200])
    if first:
        say(f"{name}: what stands above {unit} {records[first][0]} is taken for a title.")
    if not has_header:
        width = max(filled_width(cells) for _, cells in records)
        return Sheet(name, [str(at + 1) for at in range(width)], records[first:], unit)
    header = records[first][1]
    columns = [as_text(cell).strip() or str(at + 1) for at, cell in enumerate(header)]
    body = [record for record in records[first + 1 :] if record[1] != header]
    if repeats := len(records) - first - 1 - len(body):
        say(f"{name}: {repeats} rows repeat the header, and are passed over.")
    sheet = Sheet(name, columns[: filled_width(header)], body, unit)
    _gather_spill(sheet, separator)
    return sheet


def _looks_like_header(cells: list[Any], below: Sequence[Record]) -> bool:
    names = [as_text(cell).strip() for cell in cells[: filled_width(cells)]]
    return not any(
        len(name) > _LONGEST_NAME
        or len(name.split()) > 3
        or (name and any(at < len(row) and as_text(row[at]) == name for _, row in below))
        for at, name in enumerate(names)
    ) and any(re.search(r"[^\W\d]", name) for name in names)


def _gather_spill(sheet: Sheet, separator: str) -> None:
    """Join the fields that lie beyond the header to the last column, and note the rows."""
    last = len(sheet.columns) - 1
    for row, (_, cells) in enumerate(sheet.records):
        if len(cells) > last + 1 and (width := filled_width(cells)) > last + 1:
            cells[last:] = [separator.join(map(as_text, cells[last:width]))]
            sheet.spilled.append(row)
