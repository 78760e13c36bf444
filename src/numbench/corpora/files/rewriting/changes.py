"""The new texts to write into a user's file, by row and column."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from numbench.corpora.files.sheet import Sheet
from numbench.io.errors import UserError

NewTexts = Mapping[int, Mapping[int, str]]  # By their row, and then their column.


class ChangedRow(NamedTuple):
    """A row as it was read, and its new texts by their column."""

    row: int  # Its place among the sheet's records.
    number: int  # Its line, record or row in the file.
    cells: list[Any]
    texts: Mapping[int, str]


@dataclass(frozen=True)
class Changes:
    """New texts for `source`, which was read as `sheet`."""

    source: Path
    sheet: Sheet
    texts: NewTexts
    adds_rows: bool  # Each row stays, and the changed one is added.

    def rows(self) -> Iterator[ChangedRow]:
        """Yield the rows that change, from first to last."""
        for row, (number, cells) in enumerate(self.sheet.records):
            if row in self.texts:
                yield ChangedRow(row, number, cells, self.texts[row])

    def refusal(self, row: ChangedRow, reason: str, mend: str) -> UserError:
        return UserError(f"{self.sheet.place(row.row)} cannot be rewritten: {reason}. {mend}")
