"""Tables of where written answers go wrong: by carries, by digit position, and by kind."""

from collections.abc import Callable, Sequence

from numbench.io.records import Metrics
from numbench.report.old_reader import OLD_READER, explain_old_reader
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.report.words import listed
from numbench.scoring.gradings.written import exact_by_length, key_of_length, kinds_by_length
from numbench.scoring.slices import BY_CARRIES, BY_PLACE, MOST_CARRIES, REACH_BY_KIND

Row = tuple[Sequence[Entry], Metrics]  # What names a run, and its metrics.
_KINDS = {
    "whole": "whole numbers",
    "decimal": "decimals",
    "negative": "negative numbers",
    "fraction": "fractions",
}
_PLACES = ("units", "tens", "hundreds")


def slice_tables(name: str, header: list[str], runs: Sequence[Row]) -> list[Table]:
    """Make the tables that have any rows. They begin with this `name` and this `header`."""

    def grid(prefix: str, heading_of: Callable[[str], str]) -> tuple[list[str], list[list[Entry]]]:
        keys = sorted({key for _, metrics in runs for key in metrics if _is_of(prefix, key)})
        rows = [
            [*labels, *(_figure(metrics, key) for key in keys)]
            for labels, metrics in runs
            if any(key in metrics for key in keys)
        ]
        return [*header, *(heading_of(key.removeprefix(prefix)) for key in keys)], rows

    tables = [
        Table(
            f"{name}_carries",
            "Exact answers in percent, by the number of carries",
            "With 95% intervals. A borrow counts as a carry, and fractions are left "
            "out. Longer numbers have more carries, so length is part of the fall.",
            *grid(BY_CARRIES, lambda x: f"{x} or more" if x == str(MOST_CARRIES) else x),
        ),
        Table(
            f"{name}_places",
            "Wrong digits in percent, by their place in the answer",
            "Among the right answers that have a digit there, from the units up. A reply "
            "with no such digit is wrong there.",
            *grid(BY_PLACE, lambda x: _PLACES[int(x) - 1] if int(x) <= len(_PLACES) else f"{x}th"),
        ),
        Table(
            f"{name}_reach",
            "Reach for each kind of number",
            "The most digits at which 9 answers in 10 are right, there and below, with 95% "
            "intervals. A kind can have few questions of each length.",
            *grid(REACH_BY_KIND, str),
        ),
    ]
    for table in tables:
        marks = (OLD_READER in str(entry) for row in table.rows for entry in row)
        table.caption += f" Skills and drills are generated.{explain_old_reader(marks)}"
    return [table for table in tables if table.rows]


def length_and_kind_table(name: str, header: list[str], runs: Sequence[Row]) -> Table:
    """Make a row for each run and kind of number, and a column for each length."""
    lengths = sorted({digits for _, metrics in runs for digits in exact_by_length(metrics)})
    rows: list[list[Entry]] = [
        [*labels, kind or "all", *(_figure(metrics, key_of_length(x, kind)) for x in lengths)]
        for labels, metrics in runs
        if exact_by_length(metrics)
        for kind in ["", *kinds_by_length(metrics)]
    ]
    caption = "The columns are digits. A cell can have few questions. Skills and drills are "
    caption += f"generated.{explain_old_reader(OLD_READER in str(x) for row in rows for x in row)}"
    title = "Exact answers in percent, by length and kind of number"
    return Table(f"{name}_lengths", title, caption, [*header, "kind", *map(str, lengths)], rows)


def describe_reach(metrics: Metrics) -> str:
    """Say up to how many digits nine answers in ten are right, on the best kind of number.

    The reach over all kinds would be 0 for a model that fails nothing but fractions.
    """
    reaches = {
        key.removeprefix(REACH_BY_KIND): round(value)
        for key, value in metrics.items()
        if _is_of(REACH_BY_KIND, key)
    } or {"": round(metrics["reach"])}
    if not (most := max(reaches.values())):
        return "is not right nine times in ten even at one digit"
    told = f"is right nine times in ten up to {most} digit{'s' * (most > 1)}"
    best = [_KINDS.get(kind, kind) for kind, reach in reaches.items() if reach == most]
    failed = [_KINDS.get(kind, kind) for kind, reach in reaches.items() if not reach]
    if len(best) < len(reaches):
        told += f" with {listed(best)}"
    return told + (f", but at no length with {listed(failed)}" if failed else "")


def _is_of(prefix: str, key: str) -> bool:
    return key.startswith(prefix) and not key.endswith(("_low", "_high", "_sd"))


def _figure(metrics: Metrics, key: str) -> Entry:
    entry = figure_of(metrics, key)
    return entry._replace(decimals=0) if isinstance(entry, Figure) else entry
