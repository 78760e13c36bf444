"""A table as Markdown, LaTeX and CSV. Whatever a user named stays text in each."""

import math
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from numbench.io.escaping import escape_formula, escape_latex, escape_markdown
from numbench.io.files import write_text
from numbench.report.table import Entry, Figure, Table, in_words

_LINES_ON_A_PAGE = 66
# In points. The page is ACL's, across both its columns.
_PAGE_WIDTH, _BETWEEN_COLUMNS, _LARGEST_TYPE = 455, 6, 7.0
_LETTER = 0.6  # The width of a letter in so small a type, as a share of its size.
_WRAPPED_AT = (36, 28, 22, 16, 12)  # Letters.
_LATEX = jinja2.Environment(
    *("<%", "%>", "<<", ">>"),  # Jinja's own braces are LaTeX's too.
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def write_table(table: Table, folder: Path) -> None:
    """Write a table into a folder, in all three formats."""
    for suffix, render in (("md", to_markdown), ("tex", to_latex), ("csv", to_csv)):
        write_text(folder / f"{table.name}.{suffix}", render(table))


def to_markdown(table: Table) -> str:
    """The caption, the grid and the notes."""
    table = _as_printed(table)
    rows = [
        [str(entry) if isinstance(entry, Figure) else escape_markdown(entry) for entry in row]
        for _, row in table.shown_rows()
    ]
    grid = pd.DataFrame(rows, columns=list(map(escape_markdown, table.header))).to_markdown(
        index=False,
        disable_numparse=True,
        colalign=[
            "right" if table.holds_figures(at) else "left" for at in range(len(table.header))
        ],
    )
    caption = f"**{escape_markdown(table.title)}.** {escape_markdown(table.caption)}"
    notes = "\n".join(f"- {escape_markdown(note)}" for note in table.notes)
    return "\n\n".join(filter(None, [caption, grid, notes])) + "\n"


def to_latex(table: Table) -> str:
    """A float that needs booktabs alone. A long table goes on in further floats."""
    table = _as_printed(table)
    wraps, size = _latex_layout(table)
    pages: list[list[tuple[bool, list[str]]]] = [[]]
    height = _lines_of(table.caption, table.title, *table.notes)
    for begins_block, row in table.shown_rows():
        lines = max(_lines_in(entry, letters) for entry, letters in zip(row, wraps, strict=True))
        if (height := height + 1.25 * lines) > _LINES_ON_A_PAGE and pages[-1]:
            pages.append([])
            height = 1.25 * lines + _lines_of(*table.notes)
        entries = [
            _wrapped(_latex_entry(x), y * _LETTER * size) for x, y in zip(row, wraps, strict=True)
        ]
        pages[-1].append((begins_block, entries))
    return _LATEX.get_template("table.tex").render(
        table=table,
        columns="".join("r" if table.holds_figures(at) else "l" for at in range(len(wraps))),
        size=size,
        pages=pages,
        header=list(map(escape_latex, table.header)),
        text=escape_latex,
    )


def to_csv(table: Table) -> str:
    """Unrounded, with the ends of an interval in columns of their own, and the caption last."""
    names: list[str] = []
    columns: list[Any] = []
    for at, name in enumerate(table.header):
        name = f"{table.header[at - 1]} paper" if name == "paper" else name
        values, lows, highs = zip(*(_csv_fields(row[at]) for row in table.rows), strict=True)
        has_intervals = any(low is not None for low in lows)
        names += [name, f"{name} low", f"{name} high"] if has_intervals else [name]
        columns += [values, lows, highs] if has_intervals else [values]
    caption = [escape_formula(table.caption), *[None] * (len(table.rows) - 1)]
    frame = pd.DataFrame([*columns, caption], dtype=object).T
    header = [*map(escape_formula, names), "caption"]
    return frame.to_csv(header=header, index=False, lineterminator="\n")


def _csv_fields(entry: Entry) -> tuple[Any, Any, Any]:
    """An entry's value, and the two ends of its interval."""
    return entry[:3] if isinstance(entry, Figure) else (escape_formula(entry), None, None)


def _latex_entry(entry: Entry) -> str:
    """Text, or a figure with its interval as a subscript and a superscript."""
    if isinstance(entry, str):
        return escape_latex(entry)
    low, high = entry.interval or ("", "")
    ends = rf"$_{{\mbox{{\ends {low}}}}}^{{\mbox{{\ends {high}}}}}$" if low else ""
    value = entry.show(entry.value).replace("<", "$<$")
    return (value + ends + entry.shown_mark).replace("-", "--")


def _latex_layout(table: Table) -> tuple[list[float], float]:
    """The letters at which each column wraps, or 0, and the size of type that fits the page."""
    columns = list(zip(table.header, *table.rows, strict=True))
    whole = [max(map(_letters, column)) for column in columns]
    least = [  # Figures, headings and single words stay whole.
        whole[at] if table.holds_figures(at) else max(len(column[0]), *map(_longest_word, column))
        for at, column in enumerate(columns)
    ]
    room = _PAGE_WIDTH - _BETWEEN_COLUMNS * len(columns)
    for longest in _WRAPPED_AT:
        shown = [min(max(longest, x), y) for x, y in zip(least, whole, strict=True)]
        if (size := room / (_LETTER * sum(shown))) >= _LARGEST_TYPE:
            break
    wraps = [x if x < y else 0 for x, y in zip(shown, whole, strict=True)]
    return wraps, math.floor(10 * min(size, _LARGEST_TYPE)) / 10


def _longest_word(entry: Entry) -> int:
    return max(map(len, str(entry).split()), default=0)


def _lines_in(entry: Entry, letters: float) -> int:
    return max(len(textwrap.wrap(str(entry), int(letters))), 1) if letters else 1


def _lines_of(*paragraphs: str) -> float:
    """The height of a caption or of notes, in a table's lines. Their type is larger."""
    return 1.5 * sum(1 + len(paragraph) // 95 for paragraph in paragraphs)


def _wrapped(entry: str, points: float) -> str:
    return (
        rf"\parbox[t]{{{points:.0f}pt}}{{\raggedright {entry}\strut}}"
        if points and entry
        else entry
    )


def _letters(entry: Entry) -> float:
    """About how wide an entry is. The ends of an interval stand above each other, in small type."""
    if isinstance(entry, str):
        return len(entry)
    ends = max(map(len, entry.interval)) if entry.interval else 0
    return len(entry.show(entry.value) + entry.shown_mark) + 0.8 * ends


def _as_printed(table: Table) -> Table:
    table = table.for_reading()
    if not table.has_real_names:
        return table
    header = [str(in_words(heading)) for heading in table.header]
    return replace(table, header=header, rows=[list(map(in_words, row)) for row in table.rows])
