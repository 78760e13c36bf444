"""Read xlsx workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from numbench.corpora.files.header import ROWS_SAMPLED, named_header, under_header
from numbench.corpora.files.sheet import Dialect, NumberedRow, Sheet, filled_width
from numbench.corpora.files.unpacking import UnpackedFile, damaged
from numbench.io.errors import UserError, say, suggest

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # In a number format, text that is only shown.


def workbook_sheet(file: UnpackedFile, known: Collection[str], dialect: Dialect) -> Sheet:
    """Read the sheet that the user named, or else the only one that holds a table."""
    try:
        with file.path.open("rb") as stream:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            pages = {page.title: page for page in book.worksheets}
            wanted = dialect.sheet or _choose(pages, file.name, known)
            if wanted not in pages:
                raise UserError(f"{file.name} has no sheet '{wanted}'. {suggest(wanted, pages)}")
            sheet = under_header(file.name, _records(pages[wanted]), known, dialect.header)
            sheet.page = wanted
            return sheet
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError):  # The last is from XML.
        raise damaged(file.name) from None


def _choose(pages: dict[str, Any], name: str, known: Collection[str]) -> str:
    heads = {title: list(islice(_records(page), ROWS_SAMPLED)) for title, page in pages.items()}
    used = [title for title, head in heads.items() if head] or list(pages)[:1]
    choices = [title for title in used if named_header(heads[title], known) is not None] or used
    if len(choices) != 1:
        raise UserError(f"{name} has the sheets {', '.join(choices)}. Set `sheet` (--sheet).")
    if len(used) > 1:
        say(f"{name}: reading the sheet '{choices[0]}'.")
    return choices[0]


def _records(page: Any) -> Iterator[NumberedRow]:
    page.reset_dimensions()  # Some programs state them wrongly.
    for number, row in enumerate(page.iter_rows(), 1):
        cells = list(map(_as_shown, row))
        if width := filled_width(cells):
            yield number, cells[:width]


def _as_shown(cell: Any) -> Any:
    """Return a cell's value as Excel shows it: `12%` is stored as 0.12, and is read as 12."""
    value = cell.value
    if isinstance(value, str):
        return unescape(value).replace("\r\n", "\n").replace("\r", "\n")
    if type(value) in (int, float) and "%" in _LITERAL.sub("", cell.number_format or ""):
        return float(100 * Decimal(repr(value)))
    return value
