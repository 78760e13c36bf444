"""A table as Markdown, LaTeX and CSV. Whatever a user named stays text in each."""

from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from numbench.io.escaping import escape_formula, escape_latex, escape_markdown
from numbench.io.files import write_text
from numbench.report.table import Entry, Figure, Table

_LINES_ON_A_PAGE = 44
_LONGEST_UNWRAPPED = 36  # Characters in an entry of a LaTeX table.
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
    columns = "".join(_latex_column(table, at) for at in range(len(table.header)))
    return _LATEX.get_template("table.tex").render(
        table=table,
        columns=columns,
        rows=[(begins, list(map(_latex_entry, row))) for begins, row in table.shown_rows()],
        rows_on_a_page=_LINES_ON_A_PAGE // (2 if "p{" in columns else 1),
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
    ends = rf"$_{{\mbox{{\tiny {low}}}}}^{{\mbox{{\tiny {high}}}}}$" if low else ""
    value = entry.show(entry.value).replace("<", "$<$")
    return (value + ends + entry.shown_mark).replace("-", "--")


def _latex_column(table: Table, column: int) -> str:
    """Figures stand to the right, and long text wraps."""
    if table.holds_figures(column):
        return "r"
    is_long = max(len(row[column]) for row in table.rows) > _LONGEST_UNWRAPPED
    return r"p{0.22\linewidth}" if is_long else "l"
