"""A table as LaTeX that fits its page. Whatever a user named stays text."""

import textwrap
from collections.abc import Sequence
from itertools import product
from pathlib import Path

import jinja2

from numbench.io.escaping import escape_latex
from numbench.report.table import Entry, Table

_LINES_ON_A_PAGE = 70
# In points. The page is ACL's, across both its columns.
_PAGE_WIDTH, _BETWEEN_COLUMNS = 455, 6
_SIZES_OF_TYPE = (7, 6, 5)  # LaTeX's own fonts come in whole sizes, from 5.
_LETTER = 0.6  # The width of a letter in so small a type, as a share of its size.
_WRAPPED_AT = (36, 28, 22, 16, 12)  # Letters.
_LATEX = jinja2.Environment(
    *("<%", "%>", "<<", ">>"),  # Jinja's own braces are LaTeX's too.
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def to_latex(table: Table) -> str:
    """Write a table as a float that needs booktabs alone. A long one goes on in further floats."""
    table = table.for_print()
    wraps, size = _latex_layout(table)
    pages: list[list[tuple[bool, list[str]]]] = [[]]
    of_notes = sum(1 + len(note) // 130 for note in table.notes)
    height = of_notes + 1.5 * (1 + len(table.caption) // 95)  # In lines. Its type is larger.
    for whole, (begins_block, row) in zip(table.rows, table.shown_rows(), strict=True):
        lines = max(_lines_in(entry, letters) for entry, letters in zip(row, wraps, strict=True))
        if (height := height + lines + 0.3) > _LINES_ON_A_PAGE and pages[-1]:
            pages.append([])
            height, row = of_notes + lines, whole
        pages[-1].append((begins_block, _latex_row(row, wraps, size)))
    return _LATEX.get_template("table.tex").render(
        table=table,
        columns="".join("r" if table.holds_figures(at) else "l" for at in range(len(wraps))),
        size=size,
        pages=pages,
        header=_latex_row(table.header, wraps, size),
        text=escape_latex,
    )


def _latex_entry(entry: Entry) -> str:
    """Text, or a figure with its interval as a subscript and a superscript."""
    if isinstance(entry, str):
        return escape_latex(entry)
    low, high = entry.interval or ("", "")
    ends = rf"$_{{\mbox{{\tiny {low}}}}}^{{\mbox{{\tiny {high}}}}}$" if low else ""
    value = entry.shown.replace("<", "$<$")
    return (value + ends + entry.shown_mark).replace("-", "--")


def _latex_layout(table: Table) -> tuple[list[float], int]:
    """Choose the letters at which each column wraps, or 0, and the size of type that fits."""
    columns = list(zip(table.header, *table.rows, strict=True))
    whole = [max(map(_letters, column)) for column in columns]
    least = [max(map(_least_letters, column)) for column in columns]
    room = _PAGE_WIDTH - _BETWEEN_COLUMNS * len(columns)
    for size, longest in product(_SIZES_OF_TYPE, _WRAPPED_AT):
        shown = [min(max(longest, x), y) for x, y in zip(least, whole, strict=True)]
        if _LETTER * size * sum(shown) <= room:
            break
    return [x if x < y else 0 for x, y in zip(shown, whole, strict=True)], size


def _least_letters(entry: Entry) -> float:
    """Figures and single words stay whole."""
    if isinstance(entry, str):
        return 1.2 * max(map(len, entry.split()), default=0)  # A word can be of wide letters.
    return _letters(entry)


def _lines_in(entry: Entry, letters: float) -> int:
    return (
        max(len(textwrap.wrap(str(entry), int(letters))), 1)
        if letters and isinstance(entry, str)
        else 1
    )


def _latex_row(row: Sequence[Entry], wraps: list[float], size: int) -> list[str]:
    entries = []
    for entry, letters in zip(row, wraps, strict=True):
        text, points = _latex_entry(entry), letters * _LETTER * size
        is_wrapped = isinstance(entry, str) and 0 < letters < len(entry)
        entries.append(
            rf"\parbox[t]{{{points:.0f}pt}}{{\raggedright {text}\strut}}" if is_wrapped else text
        )
    return entries


def _letters(entry: Entry) -> float:
    """About how wide an entry is. The ends of an interval stand above each other, in small type."""
    if isinstance(entry, str):
        return len(entry)
    ends = max(map(len, entry.interval)) if entry.interval else 0
    return 0.88 * len(entry.shown + entry.shown_mark) + 0.78 * ends
