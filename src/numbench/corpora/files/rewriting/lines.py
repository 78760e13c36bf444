"""Find the edits for CSV and its kin, and for plain text."""

import re
from collections.abc import Iterator

from numbench.corpora.files.rewriting.changes import ChangedRow, Changes
from numbench.corpora.files.rewriting.splicing import LINE_END, RowSplices, Splice, usual_line_end
from numbench.corpora.files.sheet import Sheet, column_key

_LINE = re.compile(r"\ufeff*([^\r\n]*)(?:\r\n?|\n)?")
_QUOTED = {
    "doubled": r'"(?:[^"]|"")*+"',
    "backslash": r'"(?:\\[\\"]|[^"]|"")*+"',
    "none": "(?!)",  # It matches nothing.
}


def edit_lines(changes: Changes, text: str) -> Iterator[RowSplices]:
    """Yield the splices of each changed row, which is found by the number of its first line."""
    lines, line_end = enumerate(_LINE.finditer(text), 1), usual_line_end(text)
    for row in changes.rows():
        start, end = next(line.span(1) for number, line in lines if number == row.number)
        if changes.sheet.separator:
            fields = list(_fields(changes.sheet, text, start))
            end = fields[-1].end()
            edits = [_edit_cell(changes, row, column, fields) for column in row.texts]
        else:
            edits = [_edit_plain_line(changes, row, text[start:end], start)]
        yield RowSplices(start, end, edits, line_end)


def _edit_plain_line(changes: Changes, row: ChangedRow, line: str, start: int) -> Splice:
    """Replace the text of a plain line, and keep any fastText labels before or after it."""
    old, new = row.cells[0], row.texts[0]
    before, words, after = old.partition(old.strip())
    if not (found := re.search(rf"(?<!\S){re.escape(words)}(?!\S)", line)):
        raise changes.refusal(row, "a label stands within its text", "Put the labels first.")
    return Splice(
        start + found.start(), start + found.end(), new.removeprefix(before).removesuffix(after)
    )


def _fields(sheet: Sheet, text: str, start: int) -> Iterator[re.Match[str]]:
    """Yield the fields of the row that begins at `start`, as they are written."""
    spaces = " *" if sheet.skips_spaces else ""
    unquoted = rf"[^{re.escape(sheet.separator)}\r\n]*"
    pattern = re.compile(f"{spaces}(?P<field>(?P<quoted>{_QUOTED[sheet.quoting]})|{unquoted})")
    while field := pattern.match(text, start):
        yield field
        if not text.startswith(sheet.separator, field.end()):
            return
        start = field.end() + 1


def _edit_cell(
    changes: Changes, row: ChangedRow, column: int, fields: list[re.Match[str]]
) -> Splice:
    sheet, new = changes.sheet, row.texts[column]
    held = fields[column : column + 1]
    if sheet.spilled.get(row.row) == column:  # Its separators were not quoted, and stay so.
        held = fields[column:]
        while len(held) > 1 and not held[-1]["field"].strip('"').strip():
            held.pop()
    written = sheet.separator.join(field["field"] for field in held)
    if not held or column_key(written) != column_key(row.cells[column]):
        raise changes.refusal(row, "its fields are not where they were read", "Save it as CSV.")
    pieces = new.split(sheet.separator, len(held) - 1)
    if not pieces[-1].strip():  # An empty last field would be read as no part of the text.
        pieces = [new]
    spelt = []
    for piece, field in zip(pieces, held, strict=False):
        is_alone = len(fields) == 1
        if not (field["quoted"] or _needs_quotes(sheet, piece, field["field"], is_alone)):
            spelt.append(piece)
        elif sheet.quoting == "none":
            reason = "its new text needs quotation marks round it, which this file does not use"
            raise changes.refusal(row, reason, "Save it as CSV.")
        else:
            spelt.append(_in_quotes(piece, sheet.quoting))
    old_ends = iter(LINE_END.findall(written))
    text = re.sub("\n", lambda _: next(old_ends, "\n"), sheet.separator.join(spelt))
    return Splice(held[0].start("field"), held[-1].end(), text)


def _needs_quotes(sheet: Sheet, new: str, old: str, is_alone: bool) -> bool:
    """Return whether a text would be misread unquoted. `is_alone`: its row has one field."""
    if sheet.separator in new or "\n" in new:
        return True
    if sheet.quoting == "none":  # Another opening mark could make the file read as a quoted one.
        return new.startswith('"') and not old.startswith('"')
    return (
        new.startswith('"')
        or (sheet.skips_spaces and new.startswith(" "))
        or (sheet.quoting == "backslash" and "\\" in new)
        or (is_alone and not new.strip())  # An empty line is no row.
    )


def _in_quotes(text: str, quoting: str) -> str:
    if quoting == "backslash":
        return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"'))
    return '"{}"'.format(text.replace('"', '""'))
