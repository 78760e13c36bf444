"""Write a user's file again with other texts in some cells, and all else as it was."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from numbench.corpora.files.sheet import Sheet, cell_at
from numbench.io.errors import UserError

# From a row's number to the new cells of the text columns, or None if it stays as it is.
NewCells = Callable[[int], list[Any] | None]
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ", b"(\xb5/\xfd", b"PK\x03\x04")


def write_again(
    source: Path, sheet: Sheet, columns: Sequence[int], new: NewCells, adds: bool, target: Path
) -> None:
    """Write `source`, which was read as `sheet`. With `adds`, changed rows join the old ones."""
    if source.is_dir() or (not sheet.page and _begins(source).startswith(_COMPRESSED)):
        raise UserError(f"{source} is a folder or an archive. Unpack it, and rewrite each file.")
    if sheet.page:
        write = _write_workbook
    elif not sheet.encoding:
        write = _write_parquet
    else:
        write = _write_json if sheet.unit == "record" else _write_lines
    write(source, sheet, columns, new, adds, target)


def _begins(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(8)


def _write_lines(
    source: Path, sheet: Sheet, columns: Sequence[int], new: NewCells, adds: bool, target: Path
) -> None:
    """Edit the cells where they stand, so that quoting, titles and line ends are kept."""
    options: dict[str, Any] = {"encoding": sheet.encoding, "newline": ""}
    with source.open(**options) as lines, target.open("w", **options) as output:
        done = 0
        for row, (number, cells) in enumerate(sheet.records):
            if (texts := new(row)) is None:
                continue
            output.writelines(next(lines) for _ in range(number - 1 - done))
            height = 1 + sum(cell.count("\n") for cell in cells) if sheet.separator else 1
            raw, done = "".join(next(lines) for _ in range(height)), number - 1 + height
            edited = _edited(raw, cells, dict(zip(columns, texts, strict=True)), sheet.separator)
            if edited is None:
                raise UserError(f"{sheet.place(row)} cannot be rewritten. Save the file as CSV.")
            if adds:
                output.write(raw if raw.endswith(("\n", "\r")) else f"{raw}\n")
            output.write(edited.removeprefix("\ufeff") if adds else edited)
        output.writelines(lines)


def _edited(raw: str, cells: list[Any], texts: dict[int, Any], separator: str) -> str | None:
    """Go through a row's cells as they are written, and put the new ones in the same form."""
    done = 0
    for at, cell in enumerate(cells[: max(texts) + 1]):
        found = [
            (match, spell)
            for spell in (_SPELLINGS if separator else _SPELLINGS[-1:])
            if (match := _pattern(spell(cell)).search(raw, done))
        ]
        if not found:
            return None
        match, spell = min(found, key=lambda pair: pair[0].start())
        written = match[0]
        if texts.get(at, cell) != cell:
            needs_quotes = separator and separator in texts[at] and separator not in cell
            written = (_SPELLINGS[0] if needs_quotes else spell)(texts[at])
            written = written.replace("\n", "\r\n") if "\r\n" in match[0] else written
        raw, done = (
            raw[: match.start()] + written + raw[match.end() :],
            match.start() + len(written),
        )
    return raw


_SPELLINGS: list[Callable[[str], str]] = [
    lambda text: '"{}"'.format(text.replace('"', '""')),
    lambda text: '"{}"'.format(text.replace('"', '\\"')),
    lambda text: text,
]


def _pattern(written: str) -> re.Pattern[str]:
    return re.compile(r"(?:\r\n?|\n)".join(map(re.escape, written.split("\n"))))


def _write_json(
    source: Path, sheet: Sheet, columns: Sequence[int], new: NewCells, adds: bool, target: Path
) -> None:
    text = source.read_text(encoding=sheet.encoding).removeprefix("\ufeff")
    lines = [line for line in text.split("\n") if line.strip()]
    is_lines = len(lines) == len(sheet.records) and lines[0].lstrip()[:1] != "["
    content = (
        [json.loads(x, strict=False) for x in lines] if is_lines else json.loads(text, strict=False)
    )
    lists = content.values() if isinstance(content, dict) else [content]
    records = next((x for x in lists if isinstance(x, list) and len(x) == len(sheet.records)), None)
    names = [sheet.columns[at] for at in columns]
    if records is None or (isinstance(content, dict) and names[0] in content):
        raise UserError(f"{source} is no list of records. Save it as one, or as JSON Lines.")

    def rewritten() -> Iterator[Any]:
        for row, record in enumerate(records):
            if (texts := new(row)) is None or adds:
                yield record
            if texts is not None:
                changes = dict(zip(names, texts, strict=True))
                yield _with(record, changes) if isinstance(record, dict) else texts[0]

    records[:] = list(rewritten())
    options: dict[str, Any] = {"ensure_ascii": text.isascii()}
    documents = content if is_lines else [content]
    indent = None if is_lines or len(lines) == 1 else 1
    written = "".join(f"{json.dumps(x, indent=indent, **options)}\n" for x in documents)
    target.write_text(written, encoding=sheet.encoding, errors="backslashreplace")


def _with(record: dict[str, Any], changes: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A record with other values under names such as `user.bio`."""
    return {
        key: _with(value, changes, f"{prefix}{key}.")
        if isinstance(value, dict)
        else changes.get(prefix + key, value)
        for key, value in record.items()
    }


def _write_parquet(
    source: Path, sheet: Sheet, columns: Sequence[int], new: NewCells, adds: bool, target: Path
) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table, taken, rows = pq.read_table(source), [], []
    for row, (_, cells) in enumerate(sheet.records):
        if (texts := new(row)) is None or adds:
            taken.append(row)
            rows.append([cell_at(cells, at) for at in columns])
        if texts is not None:
            taken.append(row)
            rows.append(texts)
    table = table.take(taken)
    for at, values in zip(columns, zip(*rows, strict=True), strict=True):
        if (place := table.schema.get_field_index(sheet.columns[at])) < 0:
            raise UserError(f"{source}: '{sheet.columns[at]}' is nested. Make it a column.")
        field = table.field(place)
        table = table.set_column(place, field, pa.array(values, field.type))
    pq.write_table(table, target)


def _write_workbook(
    source: Path, sheet: Sheet, columns: Sequence[int], new: NewCells, adds: bool, target: Path
) -> None:
    import openpyxl

    book = openpyxl.load_workbook(source)
    page, last = book[sheet.page], sheet.records[-1][0]
    for row, (number, _) in enumerate(sheet.records):
        if (texts := new(row)) is None:
            continue
        if adds:
            last += 1
            for cell in page[number]:
                page.cell(last, cell.column, cell.value).data_type = cell.data_type
        for at, text in zip(columns, texts, strict=True):
            if isinstance(text, str):  # As a string, so that `=5` is no formula.
                page.cell(last if adds else number, at + 1, text).data_type = "s"
    book.save(target)
