"""The parts of a report in no format yet: a table of figures and text, and a plot."""

import math
from collections.abc import Container
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from numbench.io.records import Metrics

if TYPE_CHECKING:  # It takes half a second to import, and a table needs none.
    import matplotlib.figure

Terms = dict[str, str]  # A short name, and what it means.


class Figure(NamedTuple):
    """A number in a table, with the ends of its interval if it has one."""

    value: float | None
    low: float | None = None
    high: float | None = None
    decimals: int | None = 1  # None for as many as it has.
    mark: str = ""  # A sign that the caption explains. CSV files leave it out.
    stand_in: float | None = None  # What a reader is shown for the value. See `between`.

    def between(self, first: float | None, second: float | None) -> Self:
        """Show this difference as a reader would work it out from the two rounded figures."""
        if first is None or second is None or self.value is None:
            return self
        if not math.isclose(first - second, self.value, abs_tol=1e-3):
            return self
        return self._replace(stand_in=round(first, self.decimals) - round(second, self.decimals))

    @property
    def shown(self) -> str:
        """The value, rounded for reading."""
        return self.show(self.value if self.stand_in is None else self.stand_in)

    def show(self, number: float | None) -> str:
        """Round the value, or an end of its interval, for reading."""
        if number is None:
            return "n/a"
        if abs(number) >= 1e6 and self.decimals != 0:
            return f"{number:.3g}"
        return f"{number:,g}" if self.decimals is None else f"{number:z,.{self.decimals}f}"

    @property
    def interval(self) -> tuple[str, str] | None:
        if self.low is None:
            return None
        return self.show(self.low), "inf" if self.high is None else self.show(self.high)

    @property
    def shown_mark(self) -> str:
        return f" ({self.mark})" if self.mark else ""

    def __str__(self) -> str:
        interval = f" [{', '.join(self.interval)}]" if self.interval else ""
        return self.shown + interval + self.shown_mark


class PValue(Figure):
    """A p-value, which is never rounded to 0."""

    def show(self, number: float | None) -> str:
        if number is None:
            return super().show(number)
        return "<0.001" if number < 0.001 else f"{number:.3f}"


class Name(str):
    """A key as files have it, with the words that a page shows for it, and its cells' keys."""

    words: str
    cells: tuple[str, ...]

    def __new__(cls, key: str, words: str, *cells: str) -> Self:
        name = super().__new__(cls, key)
        name.words, name.cells = words, cells
        return name


Entry = str | Figure


def in_words(entry: Entry) -> Entry:
    return entry.words if isinstance(entry, Name) else entry


def decimals_of(metric: str) -> int:
    if metric == "median_relative_error":
        return 2
    return 3 if metric.startswith(("lmae", "log_error")) else 1


def figure_of(metrics: Metrics, key: str, with_interval: bool = True, mark: str = "") -> Entry:
    """Return one of a cell's metrics as an entry of a table."""
    if key not in metrics:
        return "" if metrics else "not run"
    ends = (metrics.get(f"{key}_{end}") if with_interval else None for end in ("low", "high"))
    return Figure(metrics[key], next(ends), next(ends), decimals_of(key), mark=mark)


class Plot(NamedTuple):
    """A drawing, the name of its files, and the words that go beside it."""

    name: str
    title: str
    caption: str
    figure: "matplotlib.figure.Figure"


def table_anchor(name: str) -> str:
    """Return the id of a table on the page."""
    return f"table-{name}"


def training_plot_name(study: str) -> str:
    """Name the plot of a study's training curves."""
    return f"training_{study}"


@dataclass
class Table:
    """A grid with its caption and notes. `name` is that of its files."""

    name: str
    title: str
    caption: str
    header: list[str]
    rows: list[list[Entry]]
    notes: list[str] = field(default_factory=list)
    only_in_csv: frozenset[str] = frozenset()  # The headings of columns that a reader is spared.
    terms: Terms = field(default_factory=dict)  # What the page says that some headings mean.
    printed_key: Terms = field(default_factory=dict)  # Markdown and LaTeX have no glossary.
    shown_in: Literal["both", "page", "files"] = "both"  # report.html, and tables/.
    anchors: list[str] = field(default_factory=list)  # Each row's id on the page, if any has one.

    def without(self, headings: Container[str]) -> Self:
        """Return the table without the columns that have these headings."""
        kept = [at for at, heading in enumerate(self.header) if heading not in headings]
        rows = [[row[at] for at in kept] for row in self.rows]
        return replace(self, header=[self.header[at] for at in kept], rows=rows)

    def for_reading(self) -> Self:
        """Return the table without the columns that are for programs."""
        return self.without(self.only_in_csv)

    def for_print(self) -> Self:
        """Return the table as Markdown and LaTeX show it: in words. Only CSV has the keys."""
        table = self.for_reading()
        header = [str(in_words(heading)) for heading in table.header]
        rows = [list(map(in_words, row)) for row in table.rows]
        key = "; ".join(f"{term}: {meaning}" for term, meaning in table.printed_key.items())
        notes = [f"{key}.", *table.notes] if key else table.notes
        return replace(table, header=header, rows=rows, notes=notes)

    def holds_figures(self, column: int) -> bool:
        return any(isinstance(row[column], Figure) for row in self.rows)

    def count_intervals(self) -> int:
        """Count the intervals of the row that has the most."""
        counts = (sum(bool(x.interval) for x in row if isinstance(x, Figure)) for row in self.rows)
        return max(counts, default=0)

    def names_rows_twice(self) -> bool:
        """Say whether it takes two columns to tell a row, as with a corpus and a method."""
        firsts = [row[0] for row in self.rows]
        if self.anchors:  # A verdict is told by its claim and its corpus.
            return True
        return len({*firsts}) < len(firsts) and not self.holds_figures(1)

    def shown_rows(self) -> list[tuple[bool, list[Entry]]]:
        """Pair each row, less a repeated first entry, with whether it begins a block."""
        firsts = [row[0] for row in self.rows]
        repeats = [at > 0 and first == firsts[at - 1] for at, first in enumerate(firsts)]
        return [
            (any(repeats) and not repeat, ["", *row[1:]] if repeat else row)
            for repeat, row in zip(repeats, self.rows, strict=True)
        ]
