"""The hypothesis that the first paper's hit@k counts k + 1 guesses: its table and its evidence."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.report.findings import Finding
from numbench.report.results import Workspace
from numbench.report.table import Entry, Figure, Table, figure_of, table_anchor
from numbench.runs.cell import Cell
from numbench.studies.encoders.captions import describe_encoders
from numbench.studies.encoders.published import published_cells
from numbench.studies.encoders.results import EncoderResults
from numbench.studies.papers.agreement import LEVEL, agreements, read_against
from numbench.studies.prediction.scores import ONE_MORE


class _Readings(NamedTuple):
    """One of the paper's figures, and where ours lies with as many guesses and with one more."""

    results: EncoderResults
    cell: Cell
    metric: str
    theirs: float
    as_printed: str
    with_one_more: str


def one_more_guess_table(workspace: Workspace) -> Table:
    """Make a row for each figure of the paper that is on a corpus of ours, with both readings."""
    found = list(_read_both_ways(workspace))
    rows: list[list[Entry]] = [
        [
            results.place_of(cell).words,
            f"{results.cell_in_words(cell)}, {metric}",
            Figure(theirs, decimals=None),
            figure_of(results.metrics(cell), metric),
            as_printed,
            figure_of(results.metrics(cell), ONE_MORE[metric]),
            with_one_more,
        ]
        for results, cell, metric, theirs, as_printed, with_one_more in found
    ]
    caption = (
        "In percent, with 95% intervals. With one more guess, ours is hit@2 beside the paper's "
        "hit@1, and hit@4 beside its hit@3. Every other table has the standard hit@k. "
        + describe_encoders([each.results for each in found[:1]])
    )
    header = ["corpus", "score", "the paper's", "ours", "ours is", "with one more", "then ours is"]
    return Table("one_more_guess", "A hypothesis: one more guess", caption, header, rows)


def weigh_hypothesis(workspace: Workspace) -> Iterator[Finding]:
    """Say whether more of the paper's figures reproduce if it is read that way."""
    if not (found := list(_read_both_ways(workspace))):
        return
    with_one_more = sum(each.with_one_more == LEVEL for each in found)
    as_printed = sum(each.as_printed == LEVEL for each in found)
    than = "more" if with_one_more > as_printed else "no more"
    yield Finding(
        "Does the first paper's hit@k count one guess more than ours?",
        f"That is a hypothesis, since the paper has no code: read that way, {with_one_more} of its "
        f"{len(found)} figures reproduce, which is {than} than as they are printed.",
        table_anchor("one_more_guess"),
    )


def _read_both_ways(workspace: Workspace) -> Iterator[_Readings]:
    """Read each of the paper's figures. Another corpus or encoder says nothing of its counting."""
    for results, cell, *_ in agreements(workspace):
        metrics = results.metrics(cell)
        is_alike = results.encoder_in_words(cell.encoder) == results.papers_encoder
        if is_alike and "hit@2" in metrics and "stand-in" not in results.marks(cell.corpus):
            figures = published_cells(cell.study, cell.corpus)[cell.name]
            for metric, further in ONE_MORE.items():
                theirs = figures[metric]
                readings = (read_against(metrics, key, theirs) for key in (metric, further))
                yield _Readings(results, cell, metric, theirs, *readings)
