"""Read JSON and JSON Lines as a table. Lists and lines are read a record at a time."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from numbench.corpora.files.content import TextFile
from numbench.corpora.files.limits import (
    NESTING,
    RECORD_CHARACTERS,
    check_unpacked,
    record_too_long,
)
from numbench.corpora.files.sheet import Sheet, column_key
from numbench.io.errors import UserError

_SPACE = re.compile(r"\s*")
_AFTER_MEMBER = re.compile(r"\s*([,\]])")
# An object with a text under one of these is a record itself, whatever lists it holds.
_TEXT_KEYS = ("text", "sentence", "question", "problem", "context", "passage")
# Python refuses to convert thousands of digits.
_DECODER = json.JSONDecoder(strict=False, parse_int=lambda x: int(x) if len(x) < 300 else x)


def json_sheet(text: TextFile) -> Sheet:
    """Read a table from records, from records under one key, or from pandas' columns."""
    sheet, index_of = Sheet(text.name, [], "record"), dict[str, int]()
    cells_held = 0
    try:
        for at, entry in enumerate(_entries(text), 1):
            record = as_record(entry)
            for key in record:
                index_of.setdefault(key, len(index_of))
            check_unpacked(text.name, cells_held := cells_held + len(index_of))
            sheet.add(at, [record.get(key) for key in index_of])
    except RecursionError:
        raise _too_deep(text.name) from None
    if not sheet.records:
        raise UserError(f"{text.name} holds no records. It should be a list of objects.")
    sheet.columns = list(index_of)
    return sheet


def as_record(entry: Any) -> dict[str, Any]:
    """Return an entry's values by column. An entry that is no object becomes the `text`."""
    return dict(flatten(entry if isinstance(entry, dict) else {"text": entry}))


def flatten(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the values of nested objects, under names such as `user.id`."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _entries(text: TextFile) -> Iterator[Any]:
    if _is_json_lines(text):
        for number, line in enumerate(text.lines(), 1):
            if line.strip():
                yield _parse(line.rstrip("\n"), text.name, number)
    elif text.head.lstrip().startswith("["):
        yield from _members(text)
    elif isinstance(content := _parse("".join(text.pieces()), text.name, 1), dict):
        yield from records_within(content, text.name)


def _is_json_lines(text: TextFile) -> bool:
    """Return whether the first line is a whole document, and another follows."""
    lines = list(islice(filter(str.strip, text.lines(may_cut=True)), 2))
    try:
        _DECODER.decode(lines[0])
    except json.JSONDecodeError:
        return False
    return len(lines) == 2


def _parse(document: str, name: str, first_line: int) -> Any:
    try:
        content = _DECODER.decode(document)
    except json.JSONDecodeError as error:
        raise _broken(name, first_line, error) from None
    if document.count("[") + document.count("{") > NESTING:
        _limit_nesting(content, name, NESTING)
    return content


def _members(text: TextFile) -> Iterator[Any]:
    """Stream the members of a JSON list. ijson would refuse the `NaN` that Python writes."""
    pieces = text.pieces()
    held = next(pieces)
    at, line = held.index("[") + 1, 1
    if held[at:].strip() == "]":
        return
    while True:
        try:
            at = _SPACE.match(held, at).end()  # type: ignore[union-attr]
            member, end = _DECODER.raw_decode(held, at)
            if not (after := _AFTER_MEMBER.match(held, end)):
                raise json.JSONDecodeError("Expecting ',' delimiter", held, end)
        except json.JSONDecodeError as error:  # It may go on in the next piece.
            if len(held) - at > 6 * RECORD_CHARACTERS and _is_cut_short(error):
                raise record_too_long(f"{text.name}, line {line}") from None
            may_go_on = _is_cut_short(error) or len(held) - error.pos < 20
            if not may_go_on or not (more := next(pieces, "")):
                raise _broken(text.name, line, error) from None
            held, at, line = held[at:] + more, 0, line + held.count("\n", 0, at)
            continue
        if held.count("[", at, end) + held.count("{", at, end) >= NESTING:
            _limit_nesting(member, text.name, NESTING - 1)
        yield member
        at = after.end()
        if after[1] == "]":
            if held[at:].strip() or any(map(str.strip, pieces)):
                raise _broken(text.name, line, json.JSONDecodeError("Extra data", f"{held}.", at))
            return


def _limit_nesting(content: Any, name: str, most: int) -> None:
    level = [content]
    for _ in range(most + 1):
        nested = (value for value in level if isinstance(value, dict | list))
        level = [
            member
            for value in nested
            for member in (value.values() if isinstance(value, dict) else value)
        ]
        if not level:
            return
    raise _too_deep(name)


def _too_deep(name: str) -> UserError:
    return UserError(f"{name} is nested deeper than the limit of {NESTING}. Flatten it.")


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    return error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")


def _broken(name: str, first_line: int, error: json.JSONDecodeError) -> UserError:
    place = f"{name}, line {first_line + error.lineno - 1}"
    if _is_cut_short(error):
        return UserError(f"{place}: the JSON is cut short. Download it again.")
    near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
    return UserError(f"{place}: this is not JSON ({error.msg}, near {near!r}). Mend it.")


def records_within(content: dict[str, Any], name: str) -> list[Any]:
    """Return the records in a JSON object, in whichever of pandas' layouts it has."""
    if any(isinstance(content[key], str) for key in content if column_key(key) in _TEXT_KEYS):
        return [content]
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
