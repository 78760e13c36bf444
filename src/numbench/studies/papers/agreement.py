"""Whether the papers' figures reproduce, on one metric for each corpus."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from numbench.io.records import Metrics
from numbench.report.findings import Finding
from numbench.report.results import Workspace
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Figure, Name, Table, figure_of, table_anchor
from numbench.runs.cell import Cell
from numbench.scoring.gradings import label_of
from numbench.studies.encoders.captions import describe_encoders
from numbench.studies.encoders.published import MAIN_METRICS, published_cells
from numbench.studies.encoders.results import EncoderResults, encoder_studies

SECTION = "papers"
LEVEL, HIGHER, LOWER = "level", "higher", "lower"
NOT_RUN, STAND_IN, UNDEFINED = "not run", "another corpus", "n/a"


class Agreement(NamedTuple):
    """One of our figures beside the paper's, and whether ours is level, higher or lower."""

    results: EncoderResults
    cell: Cell
    metric: str
    theirs: float
    reading: str


def agreements(workspace: Workspace) -> Iterator[Agreement]:
    """Compare each cell of the first encoder that the papers print."""
    for results in encoder_studies(workspace):
        for corpus in filter(results.is_the_papers, results.corpora):
            if (metric := MAIN_METRICS.get((results.study, corpus))) is None:
                continue
            theirs = published_cells(results.study, corpus)
            is_stand_in = "stand-in" in results.marks(corpus)
            for cell in results.cells_on(corpus):
                if cell.name in theirs and cell.encoder:
                    metrics, figure = results.metrics(cell), theirs[cell.name][metric]
                    reading = STAND_IN if is_stand_in else read_against(metrics, metric, figure)
                    yield Agreement(results, cell, metric, figure, reading)


def read_against(metrics: Metrics, metric: str, figure: float) -> str:
    """Say where ours lies. The published figure's own noise is unknown, and is not allowed for."""
    if not metrics:
        return NOT_RUN
    if metrics[metric] is None:
        return UNDEFINED
    if figure < metrics[f"{metric}_low"]:
        return HIGHER
    return LOWER if figure > metrics[f"{metric}_high"] else LEVEL


def agreement_table(workspace: Workspace) -> Table:
    """Make a row for each corpus and method, in words."""
    rows: list[list[Entry]] = []
    for results, cell, metric, theirs, reading in agreements(workspace):
        score = f"{results.place_of(cell).words}: {label_of(metric).words}"
        method = results.cell_in_words(cell) + results.staleness_mark(cell)
        figures = figure_of(results.metrics(cell), metric), Figure(theirs, decimals=None)
        rows.append([score, Name(method, method, cell.key), *figures, reading])
    studies = [x for x in encoder_studies(workspace) if x.papers_encoder and x.corpora]
    caption = "In percent. Ours is level where its 95% interval holds the paper's figure. "
    caption += describe_encoders(studies)
    caption += warn_out_of_date(workspace, (cell for results in studies for cell in results.cells))
    header = ["corpus and score", "method", "ours", "the paper's", "ours is"]
    return Table("agreement", "Against the papers", caption, header, rows)


def agreement_findings(workspace: Workspace) -> Iterator[Finding]:
    counts = Counter(agreement.reading for agreement in agreements(workspace))
    if total := counts[LEVEL] + counts[HIGHER] + counts[LOWER]:
        answer = f"Our interval holds the paper's figure in {counts[LEVEL]} of {total} rows"
        if counts[HIGHER] != counts[LOWER]:
            mostly = HIGHER if counts[HIGHER] > counts[LOWER] else LOWER
            answer += f", and in the others ours is mostly {mostly}"
        yield Finding("Do the papers' figures reproduce?", f"{answer}.", table_anchor("agreement"))
