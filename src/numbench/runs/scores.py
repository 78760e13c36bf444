"""Score and rank cells from their stored predictions."""

from collections.abc import Iterable, Mapping

from numbench.io.records import Metrics
from numbench.io.runs import Runs, read_runs
from numbench.runs.cell import Cell
from numbench.scoring.leaderboard import rank_rows
from numbench.scoring.slices import with_carries
from numbench.scoring.summary import summarise


def by_test_set(cells: Iterable[Cell]) -> list[list[Cell]]:
    """Group cells by their study and corpus, in the order that they come."""
    groups: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        groups.setdefault((cell.study, cell.corpus), []).append(cell)
    return list(groups.values())


def score_test_set(
    cells: list[Cell], questions: Mapping[str, str] | None = None
) -> dict[Cell, Metrics]:
    """Score the cells of one test set that have been run, with intervals from the same resamples.

    One that may have answered only a part of the test set is scored alone, on that part. With the
    `questions` of sums or differences, by id, their carries are scored too.
    """

    def runs_of(cell: Cell) -> Runs:
        return [with_carries(x, questions) if questions else x for x in read_runs(cell.files)]

    run = [cell for cell in cells if cell.has_been_run]
    groups = [[cell for cell in run if not cell.is_scored_alone]]
    groups += [[cell] for cell in run if cell.is_scored_alone]
    scores: dict[str, Metrics] = {}
    for group in filter(None, groups):
        scores |= summarise({cell.key: runs_of(cell) for cell in group})
    return {cell: scores[cell.key] for cell in run}


def rank_cells(cells: Iterable[Cell]) -> dict[str, dict[str, Metrics]]:
    """Return the standing of each cell that has been run, by its corpus and then by its name.

    With several corpora, the standings in the mean over them are under `OVERALL`.
    """
    corpora: dict[str, dict[str, Runs]] = {}
    for cell in cells:
        if runs := read_runs(cell.files):
            corpora.setdefault(cell.corpus, {})[cell.name] = runs
    return rank_rows(corpora) if corpora else {}
