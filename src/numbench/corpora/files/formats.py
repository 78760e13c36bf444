"""Which format a file has, by its content before its name."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numbench.corpora.files.content import decode, read_bytes, refuse_broken_download
from numbench.corpora.files.delimited import read_delimited
from numbench.corpora.files.limits import RECORD_CHARACTERS, check_unpacked, record_too_long
from numbench.corpora.files.sheet import Sheet
from numbench.corpora.files.structured import json_sheet, parquet_sheet, parse_json, xlsx_sheet
from numbench.io.errors import UserError, say

_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_FENCED = re.compile(r"\s*+```\w*(\n.*\n)```\s*", re.DOTALL)
_OPENS_LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{"])')


@dataclass(frozen=True)
class Dialect:
    """What a user has said of a file's form. The rest is found from its content."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None


@dataclass
class Document:
    """Parsed JSON, which may or may not be a table."""

    name: str
    content: Any


def open_file(
    path: Path, known: Collection[str], dialect: Dialect, lines_are_rows: bool = False
) -> Sheet | Document:
    """Read a file of any format. `known` column names mark a header.

    JSON is left whole, since it need not be a table. With `lines_are_rows`, plain text gives a row
    for each line.
    """
    name = str(path)
    if path.is_dir():
        return _folder_sheet(path, dialect)
    content = read_bytes(path)
    if content.startswith(b"PAR1"):
        return parquet_sheet(content, name)
    if content.startswith(b"PK\x03\x04"):
        return xlsx_sheet(content, name, known, dialect.sheet)
    text = decode(content, name, dialect.encoding)
    refuse_broken_download(text, name)
    if fenced := _FENCED.fullmatch(text):  # As a chat model returns a file.
        text = fenced[1]
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".parquet", ".xlsx"):
        raise UserError(f"{name} holds text, not what its name says. Download or rename it.")
    if suffix in _JSON or (suffix not in _TABLES and _OPENS_LIKE_JSON.match(text)):
        return Document(name, parse_json(text, name))
    if lines_are_rows and suffix not in _TABLES and not dialect.separator:
        lines = [(at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
        if not _is_table([line for _, line in lines[:200]], known):
            return Sheet(name, ["text"], [(at, [line]) for at, line in lines], "line")
    return read_delimited(text, name, known, dialect.separator, _TABLES.get(suffix, ","))


def as_sheet(opened: Sheet | Document) -> Sheet:
    """What was opened, as a table. One with no rows or an overlong record is refused."""
    sheet = json_sheet(opened.content, opened.name) if isinstance(opened, Document) else opened
    if not sheet.records:
        raise UserError(f"{sheet.name} has a header and no rows. Check that it was saved whole.")
    for row, (_, cells) in enumerate(sheet.records):
        if sum(len(cell) for cell in cells if isinstance(cell, str)) > RECORD_CHARACTERS:
            raise record_too_long(sheet.place(row))
    return sheet


def _is_table(lines: list[str], known: Collection[str]) -> bool:
    names = [name.strip(' "').casefold() for name in re.split("[,;|\t]", lines[0])]
    is_header = len(names) > 1 and all(len(name.split()) < 3 for name in names)
    tabbed = sum("\t" in line.strip() for line in lines)
    return (is_header and any(name in known for name in names)) or tabbed > 0.9 * len(lines)


def _folder_sheet(folder: Path, dialect: Dialect) -> Sheet:
    """A text in each file. The folder that a file lies in is its label."""
    files = [file.relative_to(folder) for file in sorted(folder.rglob("*")) if file.is_file()]
    files = [file for file in files if not any(part.startswith((".", "__")) for part in file.parts)]
    labelled = [file for file in files if len(file.parts) > 1]
    if not files:
        raise UserError(f"{folder} holds no files. Put the texts of each label in a folder in it.")
    if labelled and len(labelled) < len(files):
        say(f"{folder}: {len(files) - len(labelled)} files lie in no label's folder; passed over.")
    records, size = [], 0
    for at, file in enumerate(labelled or files, 1):
        content = read_bytes(folder / file)
        check_unpacked(str(folder), size := size + len(content))
        records.append((at, [decode(content, str(folder / file), dialect.encoding), file.parts[0]]))
    return Sheet(str(folder), ["text", "label"] if labelled else ["text"], records, "file")
