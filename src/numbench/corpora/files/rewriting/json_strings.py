"""Find the edits for JSON and JSON Lines. Only strings are replaced, so numbers keep each digit."""

import json
import json.scanner
import re
from collections.abc import Iterator
from typing import Any

from numbench.corpora.files.json_records import as_record, records_within
from numbench.corpora.files.rewriting.changes import ChangedRow, Changes
from numbench.corpora.files.rewriting.splicing import LINE_END, RowSplices, Splice, usual_line_end

# Space, byte order marks, and the backticks in which a chat model returns a file.
_BETWEEN_DOCUMENTS = re.compile(r"(?:[\s\ufeff]|```\w*)*+")


class _String(str):
    """A string that knows where it is written."""

    span: tuple[int, int]


class _Object(dict[str, Any]):
    """An object that knows where it is written."""

    span: tuple[int, int]


def edit_json(changes: Changes, text: str) -> Iterator[RowSplices]:
    """Yield the splices of each changed record, in any layout that can be read."""
    entries, are_lines = _entries(changes, text)
    line_end = usual_line_end(text)
    for row in changes.rows():
        entry = entries[row.row]
        edits = [_edit_string(changes, row, column, entry, text) for column in row.texts]
        if not changes.adds_rows:  # Only a row that is copied needs a place of its own.
            yield RowSplices(0, 0, edits, "")
        elif joint := line_end if are_lines else _joint_in_list(entry, text):
            start, end = entry.span
            yield RowSplices(start, end, edits, joint)
        else:
            reason = "the file is no list of records, so none can be added"
            raise changes.refusal(row, reason, "Save it as one, or as JSON Lines.")


def _entries(changes: Changes, text: str) -> tuple[list[Any], bool]:
    """Return the file's records, and whether each is a line of its own."""
    documents = list(_documents(text))
    if len(documents) > 1:
        return documents, True
    if isinstance(content := documents[0], list):
        return content, False
    records = records_within(content, changes.sheet.name)
    return records, records[0] is content and changes.source.suffix.lower() != ".json"


def _documents(text: str) -> Iterator[Any]:
    """Parse one document after another, with the place of each string and object."""

    def parse_string(whole: str, after_quote: int, strict: bool) -> tuple[_String, int]:
        value, end = plain.parse_string(whole, after_quote, strict)
        located = _String(value)
        located.span = after_quote - 1, end
        return located, end

    def parse_object(position: tuple[str, int], *options: Any) -> tuple[_Object, int]:
        value, end = plain.parse_object(position, *options)
        located = _Object(value)
        located.span = position[1] - 1, end
        return located, end

    plain: Any = json.JSONDecoder()
    decoder: Any = json.JSONDecoder(strict=False, parse_int=float)  # An int has a longest length.
    decoder.parse_string, decoder.parse_object = parse_string, parse_object
    # The scanner in C would not call those two.
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    end = 0
    while (start := _BETWEEN_DOCUMENTS.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        document, end = decoder.raw_decode(text, start)
        yield document


def _edit_string(changes: Changes, row: ChangedRow, column: int, entry: Any, text: str) -> Splice:
    old = as_record(entry).get(name := changes.sheet.columns[column])
    if not isinstance(old, _String) or LINE_END.split(old) != LINE_END.split(row.cells[column]):
        raise changes.refusal(
            row, f"its '{name}' is no JSON string", "Choose another, with --text."
        )
    start, end = old.span
    written = json.dumps(row.texts[column], ensure_ascii=text[start:end].isascii())
    # Half of a surrogate pair can only be written as an escape.
    return Splice(start, end, written.encode("utf-8", "backslashreplace").decode())


def _joint_in_list(entry: Any, text: str) -> str | None:
    """Return a comma and the record's indentation, or None if it is no member of a list."""
    if not isinstance(entry, _String | _Object):
        return None
    start = at = entry.span[0]
    while at and text[at - 1].isspace():
        at -= 1
    return f",{text[at:start]}" if text[at - 1 : at] in ("[", ",") else None
