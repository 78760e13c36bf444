"""Detect a file's format, by its content before its name, and read it as a table."""

import re
from collections.abc import Collection
from functools import partial
from itertools import islice
from pathlib import Path

from numbench.corpora.files.content import TextFile
from numbench.corpora.files.delimited import SEPARATORS, read_delimited
from numbench.corpora.files.folders import folder_sheet
from numbench.corpora.files.header import ROWS_SAMPLED
from numbench.corpora.files.json_records import json_sheet
from numbench.corpora.files.parquet import parquet_sheet
from numbench.corpora.files.sheet import Dialect, Sheet
from numbench.corpora.files.unpacking import PARQUET, WORKBOOK, UnpackedFile, suffix_of, unpacking
from numbench.io.errors import UserError

_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_OPENS_LIKE_JSON = re.compile(r'\s*(\{\s*"|\[\s*[{"])')
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")


def open_sheet(
    path: Path, known: Collection[str], dialect: Dialect, lines_are_rows: bool = False
) -> Sheet:
    """Read a file or folder of any format. `known` column names mark a header.

    With `lines_are_rows`, plain text gives a row for each line.
    """
    read = partial(_file_sheet, known=known, dialect=dialect, lines_are_rows=lines_are_rows)
    with unpacking() as unpacker:
        file = unpacker.open(path, str(path))
        is_folder = file.path.is_dir()
        sheet = folder_sheet(file, unpacker, dialect.encoding, read) if is_folder else read(file)
    if not sheet.records:
        raise UserError(f"{sheet.name} has a header and no rows. Check that it was saved whole.")
    return sheet


def _file_sheet(
    file: UnpackedFile, known: Collection[str], dialect: Dialect, lines_are_rows: bool
) -> Sheet:
    if file.kind == PARQUET:
        return parquet_sheet(file)
    if file.kind == WORKBOOK:
        from numbench.corpora.files.workbook import workbook_sheet  # openpyxl is slow to import.

        return workbook_sheet(file, known, dialect)
    if file.kind or file.path.is_dir():
        kind = file.kind or "an archive of several files"
        mend = "Unpack it" if "archive" in kind else "Save it as CSV, JSON, xlsx or plain text"
        raise UserError(f"{file.name} is {kind}. {mend}.")
    text = TextFile(file, dialect.encoding)
    text.refuse_broken_download()
    text.remove_fence()
    sheet = _text_sheet(text, known, dialect, lines_are_rows)
    sheet.encoding = text.encoding
    return sheet


def _text_sheet(
    text: TextFile, known: Collection[str], dialect: Dialect, lines_are_rows: bool
) -> Sheet:
    suffix = suffix_of(text.name)
    if suffix in (".parquet", ".xlsx"):
        raise UserError(f"{text.name} holds text, not what its name says. Download or rename it.")
    if suffix == ".xml" or text.head.lstrip().startswith("<?xml"):
        raise UserError(
            f"{text.name} is XML, whose markup would be taken for text. Save it as CSV or JSON. If "
            "it holds questions, name their columns with --question and --answer."
        )
    if suffix in _JSON or (suffix not in _TABLES and _OPENS_LIKE_JSON.match(text.head)):
        return json_sheet(text)
    if lines_are_rows and suffix not in _TABLES and not dialect.separator:
        head = list(islice(filter(str.strip, text.lines()), ROWS_SAMPLED))
        if 2 * sum(bool(_FASTTEXT_LABEL.search(line)) for line in head) > len(head):
            return _fasttext_sheet(text)
        if not _is_table(head, known):
            return _lines_sheet(text, bool(dialect.header))
    return read_delimited(text, known, dialect, _TABLES.get(suffix, ","))


def _is_table(lines: list[str], known: Collection[str]) -> bool:
    if not lines:
        return False
    names = [name.strip(' "\n').casefold() for name in re.split(f"[{SEPARATORS}]", lines[0])]
    is_header = len(names) > 1 and all(len(name.split()) < 3 for name in names)
    tabbed = sum("\t" in line.strip() for line in lines)
    return (is_header and any(name in known for name in names)) or tabbed > 0.9 * len(lines)


def _lines_sheet(text: TextFile, has_header: bool) -> Sheet:
    sheet = Sheet(text.name, ["text"], "line")
    filled = (record for record in enumerate(text.lines(), 1) if record[1].strip())
    for at, line in islice(filled, has_header, None):
        sheet.add(at, [line.removesuffix("\n")])
    return sheet


def _fasttext_sheet(text: TextFile) -> Sheet:
    """Read fastText's lines, such as `__label__spam Win now`."""
    sheet = Sheet(text.name, ["text", "label"], "line")
    for at, line in enumerate(text.lines(), 1):
        if line.strip():
            sheet.add(at, [_FASTTEXT_LABEL.sub("", line), _FASTTEXT_LABEL.findall(line)])
    return sheet
