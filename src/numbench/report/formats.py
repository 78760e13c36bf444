"""A table as Markdown, LaTeX and CSV. Whatever a user named stays text in each."""

from pathlib import Path
from typing import Any

import pandas as pd

from numbench.io.escaping import escape_formula, escape_markdown
from numbench.io.files import write_text
from numbench.report.latex import to_latex
from numbench.report.table import Entry, Figure, Table


def write_table(table: Table, folder: Path) -> None:
    """Write a table into a folder, in all three formats."""
    for suffix, render in (("md", to_markdown), ("tex", to_latex), ("csv", to_csv)):
        write_text(folder / f"{table.name}.{suffix}", render(table))


def to_markdown(table: Table) -> str:
    """Write a table as Markdown: the caption, the grid and the notes."""
    table = table.for_print()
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
    """Return an entry's value, and the two ends of its interval."""
    return entry[:3] if isinstance(entry, Figure) else (escape_formula(entry), None, None)
