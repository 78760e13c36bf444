"""The hypothesis that the first paper's hit@k counts k + 1 guesses: its table and its evidence."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.config.cells import Cell
from numbench.config.claims import ONE_MORE
from numbench.report.agreement import LEVEL, LOWER, agreements, read_against
from numbench.report.captions import describe_encoders
from numbench.report.published import published_cells
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.report.words import (
    cell_in_words,
    corpus_in_words,
    encoder_in_words,
    listed,
    unmarked_corpus,
)

QUESTION = "Does the first paper's hit@k count one guess more than ours?"
_THE_PAPERS_ENCODER = "BERT-base"


class _Pair(NamedTuple):
    """One of the paper's figures, and where ours lies with as many guesses and with one more."""

    cell: Cell
    metric: str
    theirs: float
    as_printed: str
    with_one_more: str


def one_more_guess_table(results: Results) -> Table:
    """A row for each figure of the paper that is on a corpus of ours, with both readings."""
    rows: list[list[Entry]] = [
        [
            corpus_in_words(results, cell.study, cell.corpus),
            f"{cell_in_words(results, cell)}, {metric}",
            Figure(theirs, decimals=None),
            figure_of(results.metrics(cell), metric),
            as_printed,
            figure_of(results.metrics(cell), ONE_MORE[metric]),
            with_one_more,
        ]
        for cell, metric, theirs, as_printed, with_one_more in _pairs(results)
    ]
    caption = (
        "In percent, with 95% intervals. With one more guess, ours is hit@2 beside the paper's "
        "hit@1, and hit@4 beside its hit@3. Every other table has the standard hit@k. "
        + describe_encoders(results, "prediction")
    )
    header = ["corpus", "score", "the paper's", "ours", "ours is", "with one more", "then ours is"]
    return Table("one_more_guess", "A hypothesis: one more guess", caption, header, rows)


def weigh_hypothesis(results: Results) -> tuple[str, str]:
    """The answer in a sentence, and then what speaks for it and against it. Both can be empty."""
    if not (pairs := list(_pairs(results))):
        return "", ""
    before, after = (sum(x == LEVEL for x in column) for column in [*zip(*pairs, strict=True)][3:])
    answer = (
        f"That is a hypothesis, since the paper has no code: of its {len(pairs)} figures, our "
        f"interval holds {before} as they are printed, and {after} with one more guess."
    )

    def evidence(is_for: bool) -> str:
        metrics: dict[tuple[Cell, str], list[str]] = {}
        for pair in pairs:
            if (pair.with_one_more == LEVEL) == is_for:
                metrics.setdefault((pair.cell, pair.with_one_more), []).append(pair.metric)
        told = "; ".join(
            f"{cell_in_words(results, cell)} on {unmarked_corpus(results, cell.corpus)} "
            f"{'stays' if reading == LOWER else 'is'} {reading} at {listed(keys)}"
            for (cell, reading), keys in metrics.items()
        )
        return told and f"{'For' if is_for else 'Against'} it: {told}."

    return answer, f"{evidence(is_for=True)} {evidence(is_for=False)}".strip()


def _pairs(results: Results) -> Iterator[_Pair]:
    """Nothing can be learnt of the paper's counting from another corpus, or another encoder."""
    for cell, *_ in agreements(results):
        if encoder_in_words(results, cell.study, str(cell.encoder)) != _THE_PAPERS_ENCODER:
            continue
        metrics = results.metrics(cell)
        if "hit@2" in metrics and "stand-in" not in results.marks(cell.study, cell.corpus):
            figures = published_cells(cell.study, cell.corpus)[cell.name]
            for metric, further in ONE_MORE.items():
                readings = (
                    read_against(metrics, key, figures[metric]) for key in (metric, further)
                )
                yield _Pair(cell, metric, figures[metric], *readings)
