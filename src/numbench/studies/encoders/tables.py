"""A table of metrics with a row for each cell, and the paper's figures beside ours."""

from collections.abc import Sequence

from numbench.report.old_reader import explain_old_reader
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.runs.cell import Cell
from numbench.scoring.gradings import label_of
from numbench.studies.encoders.captions import describe_setting
from numbench.studies.encoders.published import ERRATA, published
from numbench.studies.encoders.results import EncoderResults

PAPER_COLUMN = {"paper": "what the paper prints for the column to its left"}


def metric_table(
    results: EncoderResults,
    name: str,
    title: str,
    corpora: list[str],
    cells: Sequence[Cell],
    keys: Sequence[str],
    paper: str | None = None,
    names_corpora: bool = False,
) -> Table:
    """Make a column for each of `keys`. `paper` is the name of its figures in published.yaml."""
    theirs = {cell: _printed_for(results, cell, paper) for cell in cells}
    printed = {key for figures in theirs.values() for key in figures}
    header = ["corpus", "model"] if names_corpora else ["model"]
    for key in keys:
        header += [label_of(key).heading, "paper"] if key in printed else [label_of(key).heading]
    titles = {corpus: results.corpus_name(corpus) for corpus in corpora}
    rows = []
    for cell in cells:
        metrics, figures = results.metrics(cell), theirs[cell]
        row: list[Entry] = [titles[cell.corpus]] if names_corpora else []
        row.append(results.cell_name(cell))
        for key in keys:
            row.append(figure_of(metrics, key))
            if key in printed:
                row.append(Figure(figures[key], decimals=None) if key in figures else "")
        rows.append(row)
    caption = describe_setting(results, corpora) + warn_out_of_date(results.workspace, cells)
    caption += explain_old_reader(map(results.is_by_old_reader, cells))
    if any(isinstance(entry, Figure) and entry.interval for row in rows for entry in row):
        caption += " Intervals are 95%."
    meanings = {label.heading: label.meaning for label in map(label_of, keys) if label.meaning}
    table = Table(name, title, caption, header, rows, printed_key=meanings)
    if printed:
        table.caption += f" The paper used {results.papers_encoder} and whole corpora."
        table.notes, table.terms = list(ERRATA.get(name, [])), PAPER_COLUMN
    return table


def note_near_duplicates(results: EncoderResults, corpus: str) -> list[str]:
    """Write a note on a corpus's near-duplicates, if it has any."""
    about = results.about(corpus)
    if not (count := about.get("near_duplicates")):
        return []
    return [
        f"{results.title(corpus)}: {count:,} of {about['examples']['test']:,} test examples are of "
        'a text all but identical to a training one. "No near-dup." is the score without them.'
    ]


def _printed_for(results: EncoderResults, cell: Cell, paper: str | None) -> dict[str, float]:
    """Return the paper's figures for a cell. A user's model can have the name of a method."""
    if paper and cell.encoder and results.is_the_papers(cell.corpus):
        return published(paper, cell.corpus).get(cell.stem, {})
    return {}
