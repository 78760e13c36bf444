"""The prediction study's examples with their text: all for the page, and a few for Table 4.

A rule picks those few, not a person. For each method it takes the example that it alone gets
right, and the one on which its log error is smallest beside that of the others; for all together,
the largest mean error. Ties go to the first id.
"""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.runs import read_runs
from numbench.report.example_texts import GENERATED, Texts, credit_of_tasks, round_the_gap
from numbench.report.examples import AnsweredSet
from numbench.report.table import Entry, Table
from numbench.runs.scores import by_test_set
from numbench.scoring.gradings.numerals import log_errors
from numbench.studies.encoders.captions import describe_corpus
from numbench.studies.prediction.results import PredictionResults
from numbench.text.numerals import format_numeral

_THE_PAPERS_METHODS = ("cel", "ln", "reg")


def answered_sets(results: PredictionResults) -> Iterator[AnsweredSet]:
    for cells in by_test_set(results.cells):
        corpus = cells[0].corpus
        if corpus in results.section.probes:
            credit = credit_of_tasks([corpus])
        else:
            credit = GENERATED if results.about(corpus).get("generated") else ""
        yield AnsweredSet(
            f"{results.study}/{corpus}/",
            f"{results.corpus_name(corpus).words}, hidden numerals",
            {results.cell_in_words(cell) + results.reader_mark(cell): cell for cell in cells},
            credit,
            partial(_read_gaps, results.study, corpus),
        )


def samples_tables(results: PredictionResults) -> Iterator[Table]:
    """Make a table like the paper's Table 4 for each corpus whose texts are at hand."""
    for corpus in results.corpora:
        runs = _runs_to_show(results, corpus)
        if not runs or not (texts := _read_gaps(results.study, corpus)):
            continue
        rows: list[list[Entry]] = []
        errors = pd.DataFrame({name: _log_errors(run) for name, run in runs.items()})
        for reason, key in pick_samples(errors):
            answer = next(iter(runs.values())).loc[key, "gold"]
            guesses = (run.loc[key, "pred_1"] for run in runs.values())
            rows.append([reason, *texts[key], *map(format_numeral, [answer, *guesses])])
        of_paper = " (Sakamoto and Aizawa, Table 4)" if results.is_the_papers(corpus) else ""
        yield Table(
            f"prediction_table4_{corpus}",
            f"Examples{of_paper}",
            f"{describe_corpus(results, corpus)} Picked by log error, at the first seed.",
            ["picked because", "passage", "answer", *runs],
            rows,
        )


def pick_samples(errors: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """Yield the reason and the id of each sample, from the log errors of each method by id."""
    errors = errors.sort_index()
    for method in errors if errors.shape[1] > 1 else []:
        own, others = errors[method], errors.drop(columns=method).min(axis=1)
        if (alone := (own == 0) & (others > 0)).any():
            yield f"only {method} is right", alone.idxmax()
        if (others > own).any():
            yield f"{method} is nearest by most", (others - own).idxmax()
    yield "all are farthest", errors.mean(axis=1).idxmax()


def _runs_to_show(results: PredictionResults, corpus: str) -> dict[str, pd.DataFrame]:
    """Read the first seed's predictions by id: of the paper's methods if there are any."""
    cells = [cell for cell in results.cells_on(corpus) if cell.encoder]
    cells = [cell for cell in cells if cell.name in _THE_PAPERS_METHODS] or cells
    return {
        cell.name: runs[0].records.set_index("id")
        for cell in cells
        if (runs := read_runs(cell.files))
    }


def _log_errors(run: pd.DataFrame) -> pd.Series:
    return pd.Series(log_errors(run["gold"].to_numpy(), run["pred_1"].to_numpy(float)), run.index)


def _read_gaps(study: str, corpus: str) -> Texts:
    """Read each test numeral of a corpus as a [MASK], with the words round it."""
    folder = paths.examples(study, corpus)
    if not folder.is_dir():
        return {}
    gaps, passages = (read_split(folder / f"{x}.parquet", "test") for x in ("examples", "passages"))
    by_id = dict(zip(passages["id"].to_pylist(), passages["text"].to_pylist(), strict=True))
    texts = {}
    for gap in gaps.select(["id", "passage", "start", "end"]).to_pylist():
        passage = by_id[gap["passage"]]
        texts[gap["id"]] = [round_the_gap(passage[: gap["start"]], passage[gap["end"] :])]
    return texts
