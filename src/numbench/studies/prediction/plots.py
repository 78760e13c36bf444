"""The prediction study's plots: the leaderboards, hits against errors, and confusion of digits."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import confusion_matrix

from numbench.report import figures
from numbench.report.leaderboard import HOW_TO_READ
from numbench.report.table import Plot
from numbench.runs.cell import Role
from numbench.scoring.leaderboard import OVERALL
from numbench.studies.encoders.captions import describe_runs
from numbench.studies.encoders.confusions import confusion_plot
from numbench.studies.prediction.leaderboards import WRITTEN_APART, Ranking, rankings
from numbench.studies.prediction.results import PredictionResults

_DIGITS = ("1", "2", "3", "4", "5", "6+")


def draw_plots(results: PredictionResults) -> Iterator[Plot]:
    """Draw each plot that there are results for."""
    yield from map(_leaderboard, rankings(results))
    yield from _hits_against_errors(results)
    for corpus in results.corpora:
        cells = [cell for cell in results.cells_on(corpus) if cell.role is not Role.BASELINE]
        name = f"digit_confusion_{corpus}"
        yield from confusion_plot(results, name, cells, "digits", _DIGITS, _count_digits, across=4)


def _leaderboard(ranking: Ranking) -> Plot:
    results, boards = ranking.results, ranking.read_boards()
    panels = {
        "mean of the corpora" if corpus == OVERALL else results.corpus_name(corpus).words: board
        for corpus, board in boards.items()
        if board.ranked
    }
    kinds = {row: ranking.kind(row) for row in next(iter(boards.values())).rows}
    caption = f"{HOW_TO_READ} {ranking.describe_corpora(results.capitalised_corpus)}"
    figure = figures.leaderboard(panels, kinds)
    if ranking.is_written:
        title = "How often each model writes a hidden numeral"
        return Plot(ranking.name, title, f"{WRITTEN_APART} {caption}", figure)
    return Plot(ranking.name, "How often each model guesses a hidden numeral", caption, figure)


def _hits_against_errors(results: PredictionResults) -> Iterator[Plot]:
    scores = {
        results.corpus_name(corpus).words: {
            cell.name: metrics
            for cell in results.rows(corpus)
            if not cell.encoding and (metrics := results.metrics(cell))
        }
        for corpus in results.corpora
        if any(map(results.metrics, results.rows(corpus)))
    }
    if not scores:
        return
    cells = [cell for cell in results.cells if not cell.is_written]
    medians = {cell.name: cell.method + cell.suffix for cell in cells if cell.is_median}
    labels = {cell.name: results.cell_in_words(cell) for cell in cells}
    caption = "A log error of 1 is a factor of ten. Lines are 95% intervals. "
    caption += describe_runs(results, cells)
    figure = figures.tradeoff(scores, medians, labels)
    yield Plot("hits_against_errors", "Exact guesses against the size of errors", caption, figure)


def _count_digits(records: pd.DataFrame) -> np.ndarray:
    """Count true against predicted numbers of digits. No answer counts with the longest."""
    borders = 10.0 ** np.arange(1, len(_DIGITS))
    gold, predicted = (
        np.searchsorted(borders, np.abs(records[name].to_numpy(float)), "right")
        for name in ("gold", "pred_1")
    )
    return confusion_matrix(gold, predicted, labels=np.arange(len(_DIGITS)))
