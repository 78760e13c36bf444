"""Tables of where written answers go wrong: by carries, by digit position, and by kind."""

from collections.abc import Callable, Sequence

from numbench.io.records import Metrics
from numbench.report.old_reader import OLD_READER, explain_old_reader
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.scoring.slices import BY_CARRIES, BY_PLACE, MOST_CARRIES, REACH_BY_KIND

Row = tuple[Sequence[Entry], Metrics]  # What names a run, and its metrics.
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


def _is_of(prefix: str, key: str) -> bool:
    return key.startswith(prefix) and not key.endswith(("_low", "_high", "_sd"))


def _figure(metrics: Metrics, key: str) -> Entry:
    entry = figure_of(metrics, key)
    return entry._replace(decimals=0) if isinstance(entry, Figure) else entry
