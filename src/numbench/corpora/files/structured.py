"""JSON, JSON Lines, Parquet and xlsx."""

import io
import json
import zipfile
from collections.abc import Collection, Iterator
from typing import Any
from xml.etree.ElementTree import ParseError

from numbench.corpora.files.limits import NESTING, check_unpacked
from numbench.corpora.files.sheet import Sheet, filled_width, named_header, under_header
from numbench.io.errors import UserError, say, suggest


def parse_json(text: str, name: str) -> Any:
    """One document, or the list of those on the lines of JSON Lines."""
    try:
        return _load_json(text, name)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise _broken_json(name, error.lineno, error) from None
    documents = []
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            documents += [_load_json(line, name)] if line.strip() else []
        except json.JSONDecodeError as error:
            raise _broken_json(name, number, error) from None
    return documents


def json_sheet(content: Any, name: str) -> Sheet:
    """A table from records, from records under one key, or from pandas' columns."""
    if isinstance(content, dict):
        content = _records_within(content, name)
    if not isinstance(content, list) or not content:
        raise UserError(f"{name} holds no records. It should be a list of objects.")
    flat = [
        dict(_flatten(entry if isinstance(entry, dict) else {"text": entry})) for entry in content
    ]
    columns = list(dict.fromkeys(key for record in flat for key in record))
    check_unpacked(name, 8 * len(columns) * len(flat))
    records = [(at, [record.get(key) for key in columns]) for at, record in enumerate(flat, 1)]
    return Sheet(name, columns, records, "record")


def parquet_sheet(content: bytes, name: str) -> Sheet:
    """A Parquet file as a table, read in batches so that one too large is refused early."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(content))
        about = file.metadata
        stated = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        check_unpacked(name, max(stated, 8 * about.num_rows * about.num_columns))
        columns: list[list[Any]] = [[] for _ in file.schema_arrow.names]
        size = 0
        for batch in file.iter_batches(256):  # Repeated values are stored once, so count again.
            check_unpacked(name, size := size + batch.nbytes)
            for column, values in zip(columns, batch.columns, strict=True):
                # By way of its text, a float32 0.1 is 0.1.
                is_short = values.type == pa.float32()
                column += (values.cast(pa.string()).cast("f8") if is_short else values).to_pylist()
    except (pa.ArrowException, OSError):
        raise UserError(f"{name} is cut short or damaged. Download it again.") from None
    rows = map(list, zip(*columns, strict=True))
    return Sheet(name, file.schema_arrow.names, list(enumerate(rows, 1)))


def xlsx_sheet(content: bytes, name: str, known: Collection[str], wanted: str | None) -> Sheet:
    """The `wanted` sheet of a workbook, or else the only one that holds a table."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_unpacked(name, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        pages = {}
        for page in book.worksheets:
            page.reset_dimensions()  # Some programs state them wrongly.
            rows = enumerate(map(list, page.iter_rows(values_only=True)), 1)
            pages[page.title] = [record for record in rows if filled_width(record[1])]
    except (zipfile.BadZipFile, KeyError, OSError, ParseError):
        raise UserError(
            f"{name} is not a whole xlsx workbook. Unpack it if it is a zip archive; otherwise "
            "download it again."
        ) from None
    if wanted is None:
        used = [title for title, records in pages.items() if records] or list(pages)[:1]
        choices = [title for title in used if named_header(pages[title], known) is not None] or used
        if len(choices) != 1:
            raise UserError(f"{name} has the sheets {', '.join(choices)}. Set `sheet` (--sheet).")
        wanted = choices[0]
        if len(used) > 1:
            say(f"{name}: reading the sheet '{wanted}'.")
    if wanted not in pages:
        raise UserError(f"{name} has no sheet '{wanted}'. {suggest(wanted, pages)}")
    return under_header(name, pages[wanted], known, "row")


def _load_json(text: str, name: str) -> Any:
    """Parse one document, and refuse it if it is nested too deeply."""
    too_deep = UserError(f"{name} is nested deeper than the limit of {NESTING}. Flatten it.")
    try:
        content = json.loads(text, strict=False, parse_int=_integer)
    except RecursionError:
        raise too_deep from None
    level = [content]
    for _ in range(NESTING + 1):
        nested = (value for value in level if isinstance(value, dict | list))
        level = [
            member
            for value in nested
            for member in (value.values() if isinstance(value, dict) else value)
        ]
        if not level:
            return content
    raise too_deep


def _integer(digits: str) -> int | str:
    """Python refuses to convert thousands of digits."""
    return int(digits) if len(digits) < 300 else digits


def _broken_json(name: str, line: int, error: json.JSONDecodeError) -> UserError:
    if error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated"):
        return UserError(f"{name}, line {line}: the JSON is cut short. Download it again.")
    return UserError(
        f"{name}, line {line}, column {error.colno}: this is not JSON ({error.msg}). Mend it."
    )


def _records_within(content: dict[str, Any], name: str) -> list[Any]:
    """The records in a JSON object, in whichever of pandas' layouts it has."""
    values = list(content.values())
    if {"columns", "data"} <= content.keys():
        return [dict(zip(content["columns"], row, strict=False)) for row in content["data"]]
    lists = {
        key: value
        for key, value in content.items()
        if isinstance(value, list) and value and isinstance(value[0], dict)
    }
    if len(lists) > 1:
        raise UserError(f"{name} has records under {', '.join(lists)}. Keep one list of them.")
    if lists:
        return next(iter(lists.values()))
    if values and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        if not all(key.isdigit() for key in values[0]):
            return [{"id": key, **record} for key, record in content.items()]
        rows = dict.fromkeys(row for column in values for row in column)
        return [{key: column.get(row) for key, column in content.items()} for row in rows]
    return [content]


def _flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
