"""A table, and its Markdown, LaTeX and CSV. Whatever a user named stays text in each."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from numbench.common.files import write_text

_LINES_ON_A_PAGE = 44
_LATEX = {
    **{each: f"\\{each}" for each in "&%$#_{}"},
    **{each: f"{{{each}}}" for each in "[]*"},  # After `\\\\` these would be its arguments.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
}


class Figure(NamedTuple):
    value: float | None
    low: float | None = None
    high: float | None = None
    decimals: int | None = 1  # None for as many as it has.

    def show(self, number: float | None) -> str:
        if number is None:
            return "n/a"
        if abs(number) >= 1e6 and self.decimals != 0:
            return f"{number:.3g}"
        return f"{number:,g}" if self.decimals is None else f"{number:,.{self.decimals}f}"

    @property
    def interval(self) -> tuple[str, str] | None:
        if self.low is None:
            return None
        return self.show(self.low), "inf" if self.high is None else self.show(self.high)

    def __str__(self) -> str:
        return self.show(self.value) + (f" [{', '.join(self.interval)}]" if self.interval else "")


Entry = str | Figure


@dataclass
class Table:
    name: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[Entry]]
    notes: list[str] = field(default_factory=list)

    def holds_figures(self, column: int) -> bool:
        return any(isinstance(row[column], Figure) for row in self.rows)

    def shown_rows(self) -> list[tuple[bool, list[Entry]]]:
        """Whether each row begins a block, and the row with a repeated first entry left out."""
        firsts = [row[0] for row in self.rows]
        repeats = [at > 0 and first == firsts[at - 1] for at, first in enumerate(firsts)]
        return [
            (any(repeats) and not repeat, ["", *row[1:]] if repeat else row)
            for repeat, row in zip(repeats, self.rows, strict=True)
        ]


def write_table(table: Table, folder: Path) -> None:
    for suffix, render in (("md", to_markdown), ("tex", to_latex), ("csv", to_csv)):
        write_text(folder / f"{table.name}.{suffix}", render(table))


def to_markdown(table: Table) -> str:
    def line(entries: list[Entry] | list[str]) -> str:
        shown = (str(each) if isinstance(each, Figure) else markdown_text(each) for each in entries)
        return f"| {' | '.join(shown)} |"

    rules = ("--:" if table.holds_figures(at) else ":--" for at in range(len(table.header)))
    grid = [line(table.header), f"|{'|'.join(rules)}|", *(line(r) for _, r in table.shown_rows())]
    notes = "\n".join(f"- {markdown_text(note)}" for note in table.notes)
    parts = [
        f"**{markdown_text(table.title)}.** {markdown_text(table.caption)}",
        "\n".join(grid),
        notes,
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def to_latex(table: Table) -> str:
    """It needs booktabs alone. A long table goes on in further floats."""
    columns = "".join(_latex_column(table, at) for at in range(len(table.header)))
    rows, lines = table.shown_rows(), []
    per_page = _LINES_ON_A_PAGE // (2 if "p{" in columns else 1)
    for first in range(0, len(rows), per_page):
        caption = f"{table.title}, continued." if first else f"{table.title}. {table.caption}"
        lines += [
            r"\begin{table*}[tp]",
            r"\centering\scriptsize\setlength{\tabcolsep}{3pt}\renewcommand{\arraystretch}{1.25}",
            rf"\caption{{{_latex(caption)}}}",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            " & ".join(map(_latex, table.header)) + r" \\",
        ]
        for at, (begins_block, row) in enumerate(rows[first : first + per_page]):
            lines += [r"\midrule"] * (begins_block or not at)
            lines.append(" & ".join(map(_latex_entry, row)) + r" \\")
        lines += [r"\bottomrule", r"\end{tabular}"]
        if first + per_page >= len(rows):
            lines += [rf"\par\smallskip\raggedright {_latex(note)}" for note in table.notes]
        lines.append(r"\end{table*}")
    return "\n".join(lines) + "\n"


def to_csv(table: Table) -> str:
    """Unrounded, with the ends of an interval in columns of their own, and the caption last."""
    widths = [
        3 if any(isinstance(row[at], Figure) and row[at].interval for row in table.rows) else 1  # type: ignore[union-attr]
        for at in range(len(table.header))
    ]
    names = [
        f"{table.header[at - 1]} paper" if name == "paper" else name
        for at, name in enumerate(table.header)
    ]
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    ends = ("", " low", " high")
    writer.writerow(
        [
            inert(name + end)
            for name, width in zip(names, widths, strict=True)
            for end in ends[:width]
        ]
        + ["caption"]
    )
    for at, row in enumerate(table.rows):
        fields = [
            (each[:3] if isinstance(each, Figure) else (inert(each), "", ""))[:width]
            for each, width in zip(row, widths, strict=True)
        ]
        writer.writerow([*(x for part in fields for x in part), "" if at else inert(table.caption)])
    return stream.getvalue()


def markdown_text(text: str) -> str:
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])(?<!_)_+(?=\w)|_+(?!\w)", _backslashed, text)
    return " ".join(escaped.replace("&", "&amp;").replace("<", "&lt;").split())


def _backslashed(match: re.Match[str]) -> str:
    return "".join(f"\\{each}" for each in match[0])


def _latex(text: str) -> str:
    """pdflatex knows Latin-1's letters. Any other character is written as its code point."""
    return "".join(
        _LATEX.get(each, each)
        if " " <= each <= "~"
        or (unicodedata.normalize("NFD", each)[0].isascii() and "À" <= each <= "ÿ")
        else f"U+{ord(each):04X}"
        for each in " ".join(text.split())
    )


def _latex_entry(entry: Entry) -> str:
    if isinstance(entry, str):
        return _latex(entry)
    low, high = entry.interval or ("", "")
    ends = rf"$_{{\mbox{{\tiny {low}}}}}^{{\mbox{{\tiny {high}}}}}$" if low else ""
    return (entry.show(entry.value) + ends).replace("-", "--")


def _latex_column(table: Table, column: int) -> str:
    if table.holds_figures(column):
        return "r"
    return r"p{0.22\linewidth}" if max(len(row[column]) for row in table.rows) > 36 else "l"


def inert(text: str) -> str:
    """A spreadsheet would run a field that begins like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
