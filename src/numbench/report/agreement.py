"""Whether the papers' figures reproduce, on one metric for each corpus."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from numbench.config.cells import Cell
from numbench.report.captions import describe_encoders, warn_out_of_date
from numbench.report.published import MAIN_METRICS, published_cells
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Name, Table, figure_of
from numbench.report.words import cell_in_words, corpus_in_words, metric_in_words

LEVEL, HIGHER, LOWER = "level", "higher", "lower"
NOT_RUN, STAND_IN, UNDEFINED = "not run", "another corpus", "n/a"
_STUDIES = ("prediction", "masking")


class Agreement(NamedTuple):
    """One of our figures beside the paper's, and whether ours is level, higher or lower."""

    cell: Cell
    metric: str
    theirs: float
    reading: str


def agreements(results: Results) -> Iterator[Agreement]:
    """One for each cell of the first encoder that the papers print."""
    for study in _STUDIES:
        for corpus in filter(results.is_the_papers, results.corpora(study)):
            if (metric := MAIN_METRICS.get((study, corpus))) is None:
                continue
            theirs = published_cells(study, corpus)
            is_stand_in = "stand-in" in results.marks(study, corpus)
            for cell in results.cells(study, corpus):
                if cell.name in theirs and cell.encoder:
                    metrics, figure = results.metrics(cell), theirs[cell.name][metric]
                    reading = STAND_IN if is_stand_in else read_against(metrics, metric, figure)
                    yield Agreement(cell, metric, figure, reading)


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
    """A row for each corpus and method, in words."""
    rows: list[list[Entry]] = [
        [
            f"{corpus_in_words(results, cell.study, cell.corpus)}: {metric_in_words(metric)}",
            Name(
                words := cell_in_words(results, cell) + results.staleness_mark(cell),
                words,
                cell.key,
            ),
            figure_of(results.metrics(cell), metric),
            Figure(theirs, decimals=None),
            reading,
        ]
        for cell, metric, theirs, reading in agreements(results)
    ]
    caption = [
        "In percent. Ours is level where its 95% interval holds the paper's figure.",
        describe_encoders(results, *filter(results.corpora, _STUDIES)),
    ]
    header = ["corpus and score", "method", "ours", "the paper's", "ours is"]
    warning = warn_out_of_date(results, results.cells_in(*_STUDIES))
    return Table("agreement", "Against the papers", " ".join(caption) + warning, header, rows)
