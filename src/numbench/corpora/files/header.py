"""Find the header row of a CSV file or a workbook, if it has one."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, islice
from typing import Any

from numbench.corpora.files.sheet import (
    NumberedRow,
    Sheet,
    as_text,
    cell_at,
    column_key,
    filled_width,
)
from numbench.io.errors import UserError, say

ROWS_SAMPLED = 200
_ROWS_SEARCHED = 12  # How far down a header is looked for.
_LONGEST_NAME, _MOST_WORDS = 40, 3
# Words that columns are often called by, besides those that a caller knows.
_USUAL_NAMES = set(
    """
    abstract amount answer article author caption category comment complaint date department
    emotion feedback genre group id input intent item kind label language message name note output
    phrase polarity post price priority product prompt query question queue rating remark reply
    request response result review score source story subject summary tag team text ticket title
    topic transcript type user utterance value word q a x y
    """.split()
)
_IDENTIFIER = re.compile(r"[^\W\d]+(?:[_.]\w+|\d{1,3})|[a-z]+(?:[A-Z][a-z]*)+")  # `v1`, `userId`.
_OPTION = "(`header` in params.yaml)"


def named_header(records: Sequence[NumberedRow], known: Collection[str]) -> int | None:
    """Return the index of the first row with a known column name that does not recur below."""
    for at, (_, cells) in enumerate(records[:_ROWS_SEARCHED]):
        below = [other for _, other in records[at + 1 : at + 1 + _ROWS_SEARCHED]]
        is_title = filled_width(cells) == 1 and below and min(map(filled_width, below)) > 1
        names = _keys(cells) & set(known)
        if not names or (at == 0 and is_title and named_header(records[1:], known) == 0):
            continue
        others = [other for _, other in records[at + 1 :] if other != cells]
        # A title has fewer cells than the table, or at least it is not two rows like the table's.
        like_it = sum(filled_width(above) == filled_width(cells) > 1 for _, above in records[:at])
        if names - _keys(cell for row in others for cell in row) and like_it < 2:
            return at
    return None


def under_header(
    name: str,
    records: Iterable[NumberedRow],
    known: Collection[str],
    has_header: bool | None,
    separator: str | None = None,
    may_name_rows: bool = False,
) -> Sheet:
    """Make a table of what lies below any title. Unnamed columns are called 1, 2 and so on.

    A workbook has no `separator`. With `may_name_rows`, the header may be R's, one name short.
    """
    rest = (record for record in records if filled_width(record[1]))
    if not (head := list(islice(rest, ROWS_SAMPLED))):
        raise UserError(f"{name} has no rows. Check that it was saved whole.")
    sheet = Sheet(name, [], "line" if separator else "row")
    first, has_header = (
        (0, False) if has_header is False else _find_header(sheet, head, known, has_header)
    )
    if first:
        say(f"{name}: what stands above {sheet.unit} {head[first][0]} is taken for a title.")
    if has_header:
        header, body = head[first][1], head[first + 1 :]
    else:
        header, body = None, head[first:]
    widths = [len(cells) for _, cells in body]
    if header is None or _is_numbered(header):
        sheet.columns = _numbered(len(header) if header else _narrowest_common_width(widths))
    else:
        names = header[: filled_width(header)]
        if may_name_rows and _has_row_names(header, body):
            say(f"{name}: the header is one name short, so the first column names the rows.")
            names = ["", *names]
        sheet.columns = [as_text(cell).strip() or str(at + 1) for at, cell in enumerate(names)]
    usual = Counter(widths).most_common(1)[0][0] if widths else 0
    _fill(sheet, chain(body, rest), header, separator, max(usual, len(header or [])))
    _refuse_hidden_separator(sheet)
    return sheet


def _find_header(
    sheet: Sheet, head: list[NumberedRow], known: Collection[str], is_there: bool | None
) -> tuple[int, bool]:
    """Return the table's first row, and whether it is a header. Print a note if unsure."""
    first = named_header(head, known)
    if first is not None:
        is_header, is_sure = True, all(map(_is_short, map(as_text, head[first][1])))
    else:
        width = min(_narrowest_common_width([filled_width(cells) for _, cells in head]), 2)
        first = next(at for at, (_, cells) in enumerate(head) if filled_width(cells) >= width)
        cells, below = head[first][1], [cells for _, cells in head[first + 1 :]]
        is_sure, is_header = False, _is_numbered(cells) or _looks_like_names(cells, below)
    if is_there or is_sure:
        return first, True
    place = f"{sheet.name}: {sheet.unit} {head[first][0]} is taken for"
    naming = "The columns are called 1, 2 and so on."
    if is_header:
        naming = f"{naming} " if _is_numbered(head[first][1]) else ""
        say(f"{place} a header. {naming}If it is data, set --no-header {_OPTION}.")
    else:
        say(f"{place} data. {naming} If it is a header, set --header {_OPTION}.")
    return first, is_header


def _fill(
    sheet: Sheet,
    body: Iterable[NumberedRow],
    header: list[Any] | None,
    joint: str | None,
    usual: int,
) -> None:
    """Add the rows. Fields that lie beyond the header are joined to the last column's."""
    repeats = 0
    for number, cells in body:
        if cells == header:
            repeats += 1
            continue
        named = len(sheet.columns)
        if len(cells) > named and (width := filled_width(cells)) > named:
            if header is None and joint is None:
                sheet.columns = _numbered(width)
            else:
                cells[named - 1 :] = [(joint or ",").join(map(as_text, cells[named - 1 : width]))]
                sheet.spilled[len(sheet.records)] = named - 1
        elif joint and len(cells) > max(usual, named):
            sheet.overlong.append(len(sheet.records))
        sheet.add(number, cells)
    if repeats:
        say(f"{sheet.name}: {repeats} rows repeat the header, and are passed over.")


def _refuse_hidden_separator(sheet: Sheet) -> None:
    """Refuse a row with an extra empty field, if the last column is empty in other rows.

    A stray separator could then have pushed an empty last value into that field.
    """
    if suspects := {*sheet.overlong}:
        for row, cell in enumerate(sheet.column(len(sheet.columns) - 1)):
            if row not in suspects and not as_text(cell).strip():
                raise sheet.stray_separator(sheet.overlong[0])


def _looks_like_names(cells: list[Any], below: list[list[Any]]) -> bool:
    """Return whether a row looks like a header. In doubt it is data, so that no row is lost."""
    names = [as_text(cell).strip() for cell in cells[: filled_width(cells)]]
    columns = [[as_text(cell_at(row, at)).strip() for row in below] for at in range(len(names))]
    pairs = [(name, column) for name, column in zip(names, columns, strict=True) if name]
    if not all(map(_is_short, names)) or any(name in column for name, column in pairs):
        return False
    return any(
        sign(name) and 4 * sum(map(sign, column)) <= len(column)
        for name, column in pairs
        for sign in (_has_letter, _is_written_as_a_name)
    )


def _is_written_as_a_name(text: str) -> bool:
    """Return whether a cell is like `v1`, `First Name` or `type`."""
    is_title = " " in text and text.istitle() and text.replace(" ", "").isalpha()
    is_usual = text.casefold().removesuffix("s") in _USUAL_NAMES
    return is_title or is_usual or bool(_IDENTIFIER.fullmatch(text))


def _has_row_names(header: list[Any], body: list[NumberedRow]) -> bool:
    names = {cells[0] for _, cells in body}
    is_wider = all(len(cells) == len(header) + 1 for _, cells in body)
    return is_wider and len(names) == len(body) > 1 and any(cells[-1] for _, cells in body)


def _is_numbered(cells: list[Any]) -> bool:
    """Return whether a row is `0,1,...`, which pandas writes above unnamed columns."""
    names = [as_text(cell) for cell in cells[: filled_width(cells)]]
    names = names[1:] if names[0] == "" else names
    return names == [str(at) for at in range(len(names))]


def _narrowest_common_width(widths: list[int]) -> int:
    """Return the least width that many rows have, since a stray separator only widens a row."""
    counts = Counter(widths)
    usual = (width for width, count in counts.items() if 4 * count > len(widths))
    return min(usual, default=max(counts, key=counts.__getitem__, default=1))


def _numbered(width: int) -> list[str]:
    return [str(at + 1) for at in range(width)]


def _keys(cells: Iterable[Any]) -> set[str]:
    return {column_key(as_text(cell)[:_LONGEST_NAME]) for cell in cells}


def _is_short(name: str) -> bool:
    return len(name.strip()) <= _LONGEST_NAME and len(name.split()) <= _MOST_WORDS


def _has_letter(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", text))
