"""Whether the papers' figures reproduce, on one metric for each corpus."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from numbench.report.captions import describe_encoders, warn_out_of_date
from numbench.report.metric_tables import heading_of
from numbench.report.published import MAIN_METRICS, published
from numbench.report.results import Results
from numbench.report.table import Entry, Table

LEVEL, HIGHER, LOWER = "level", "higher", "lower"
NOT_RUN, STAND_IN, UNDEFINED = "not run", "another corpus", "n/a"


class Agreement(NamedTuple):
    """One of our figures beside the paper's, and whether ours is level, higher or lower."""

    corpus: str
    title: str  # With its marks.
    metric: str
    cell: str
    ours: float | None
    theirs: float
    reading: str


def agreements(results: Results) -> Iterator[Agreement]:
    """One for each cell of the first encoder that the papers print."""
    for study in ("prediction", "masking"):
        for corpus in filter(results.is_the_papers, results.corpora(study)):
            if (metric := MAIN_METRICS.get((study, corpus))) is None:
                continue
            theirs = published("masking", corpus)
            if study == "prediction":
                theirs = published("table5", corpus) | published("table3", corpus)
            title = results.marked_title(study, corpus)
            is_stand_in = "stand-in" in results.marks(study, corpus)
            for cell in results.cells(study, corpus):
                if cell.name in theirs and cell.encoder:
                    metrics, figure = results.metrics(cell), theirs[cell.name][metric]
                    reading = STAND_IN if is_stand_in else read_against(metrics, metric, figure)
                    ours = metrics.get(metric)
                    yield Agreement(corpus, title, metric, cell.name, ours, figure, reading)


def read_against(metrics: dict[str, Any], metric: str, figure: float) -> str:
    """Where ours lies. The published figure's own noise is unknown, and is not allowed for."""
    if not metrics:
        return NOT_RUN
    if metrics[metric] is None:
        return UNDEFINED
    if figure < metrics[f"{metric}_low"]:
        return HIGHER
    return LOWER if figure > metrics[f"{metric}_high"] else LEVEL


def agreement_table(results: Results) -> Table:
    """A row for each corpus, with our figures and the paper's."""
    by_corpus: dict[str, list[Agreement]] = {}
    for agreement in agreements(results):
        by_corpus.setdefault(agreement.corpus, []).append(agreement)
    rows: list[list[Entry]] = [
        [
            cells[0].title,
            heading_of(cells[0].metric),
            _joined(
                [
                    NOT_RUN if agreement.ours is None else f"{agreement.ours:.1f}"
                    for agreement in cells
                ]
            ),
            " / ".join(f"{agreement.theirs:g}" for agreement in cells),
            _joined([agreement.reading for agreement in cells]),
        ]
        for cells in by_corpus.values()
    ]
    studies = [study for study in ("prediction", "masking") if results.corpora(study)]
    by_order: dict[str, list[str]] = {}
    for corpus, cells in by_corpus.items():
        order = " / ".join(agreement.cell for agreement in cells)
        by_order.setdefault(order, []).append(results.title(corpus))
    orders = "; ".join(f"{order} on {', '.join(corpora)}" for order, corpora in by_order.items())
    caption = [
        f"In percent, for {orders}. Ours is level where its 95% interval holds the paper's figure.",
        describe_encoders(results, *studies),
    ]
    warning = warn_out_of_date(results, results.cells_in(*studies))
    header = ["corpus", "metric", "ours", "the paper's", "ours is"]
    return Table("agreement", "Against the papers", " ".join(caption) + warning, header, rows)


def _joined(entries: list[str]) -> str:
    return entries[0] if set(entries) in ({NOT_RUN}, {STAND_IN}) else " / ".join(entries)
