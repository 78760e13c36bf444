"""The plot stage: each figure as PNG and PDF with its caption, and the training curves."""

import math
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix
from tqdm import tqdm

from numbench.config.cells import Cell
from numbench.config.params import STUDIES
from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.io.records import read_corpus_record
from numbench.io.runs import read_runs
from numbench.report import figures
from numbench.report.captions import describe_corpus, describe_encoders, warn_out_of_date
from numbench.report.curves import curves
from numbench.report.decoders import learning_curves, length_curves
from numbench.report.encodings import (
    DISTANCES,
    WHAT_DISTANCES_ARE,
    differences_on_real_text,
    scores_by_distance,
    warn_of_given_answers,
)
from numbench.report.heat_map import heat_maps
from numbench.report.leaderboard import (
    READING,
    WRITTEN_APART,
    Leaderboard,
    leaderboards,
    standing_of,
)
from numbench.report.lettering import short_names
from numbench.report.results import Results
from numbench.report.skills import SkillsBoard
from numbench.report.verdicts import WHAT_LEVEL_IS, Verdict
from numbench.report.words import cell_in_words, corpus_in_words, unmarked_corpus

_MOST_DIGITS = 6


class Plot(NamedTuple):
    """A figure, the name of its files, and the words that go beside it."""

    name: str
    title: str
    caption: str
    figure: Figure


def write_plots(results: Results, claims: list[Verdict]) -> None:
    """Replace the folder plots/."""
    with atomic_folder(paths.PLOTS) as folder:
        for name, title, caption, figure in tqdm(_plots(results, claims), "drawing", delay=3):
            for kind in ("png", "pdf"):
                figures.save(figure, folder / kind / f"{name}.{kind}")
            write_text(paths.caption_file(name, folder), f"{title}\n\n{caption}\n")
        _copy_curves(results, folder / "curves")


def _plots(results: Results, claims: list[Verdict]) -> Iterator[Plot]:
    """Each plot that there are results for."""
    yield from _encodings_on_real_text(results, claims)
    for draw in (_decoders, _skills, _leaderboards, _encodings, _hits_against_errors, _sizes):
        yield from draw(results)
    for study in STUDIES:
        for corpus in results.corpora(study):
            yield from _confusion(results, study, corpus)


def _decoders(results: Results) -> Iterator[Plot]:
    if learning := learning_curves(results):
        caption = (
            "On validation items, while the learning rate falls. Lines are the mean over the "
            "seeds, and bands reach from the worst seed to the best."
        )
        figure = curves(learning, "examples seen")
        yield Plot("decoders_examples", "Exact answers against the examples seen", caption, figure)
    if lengths := length_curves(results):
        caption = (
            "On generated items, as the mean over the seeds. Grey lengths were not trained on."
        )
        limits = {title: limit for title, (_, limit) in lengths.items()}
        figure = curves({title: lines for title, (lines, _) in lengths.items()}, "digits", limits)
        yield Plot("decoders_length", "Exact answers against length", caption, figure)


def _encodings_on_real_text(results: Results, claims: list[Verdict]) -> Iterator[Plot]:
    if panels := differences_on_real_text(results, claims):
        caption = (
            "Paired differences, with 95% intervals. A mark filled with colour is better or worse, "
            f"a grey one level, and a hollow one undecided. {WHAT_LEVEL_IS} "
        )
        caption += describe_encoders(results, *filter(results.params.rival_encodings, STUDIES))
        title = "Each encoding against the default, on real text"
        yield Plot("encodings_on_real_text", title, caption, figures.differences(panels))


def _skills(results: Results) -> Iterator[Plot]:
    if (board := SkillsBoard(results)).exists:
        caption = f"Exact answers in percent. {board.describe_items()}{board.explain_marks()}"
        yield Plot("skills", "Each skill at each length", caption, heat_maps(board.grids()))


def _leaderboards(results: Results) -> Iterator[Plot]:
    return (_leaderboard(results, board) for board in leaderboards(results))


def _leaderboard(results: Results, board: Leaderboard) -> Plot:
    panels = {
        corpus_in_words(results, "prediction", column) if column else "mean of the corpora": {
            name: (found, standing_of(found, "hit@1", rows.values()))
            for name, found in rows.items()
        }
        for column, rows in board.columns.items()
        if rows
    }
    kinds = {name: board.kind(name) for name in board.names()}
    labels = {name: board.name_of(name).words for name in kinds}
    caption = f"{READING} {board.describe_corpora(partial(_sentence_opening, results))}"
    figure = figures.leaderboard(panels, kinds, labels)
    if board.is_written:
        title = "How often each model writes a hidden numeral"
        return Plot(board.name, title, f"{WRITTEN_APART} {caption}", figure)
    return Plot(board.name, "How often each model guesses a hidden numeral", caption, figure)


def _encodings(results: Results) -> Iterator[Plot]:
    if probes := scores_by_distance(results):
        caption = f"{WHAT_DISTANCES_ARE} Bars are 95% intervals. "
        caption += _describe_runs(results, "extrapolation", results.cells_in("extrapolation"))
        caption += warn_of_given_answers(results)
        figure = figures.by_distance(probes, list(DISTANCES.values()))
        yield Plot("encodings", "Number encodings outside the training range", caption, figure)


def _hits_against_errors(results: Results) -> Iterator[Plot]:
    scores = {
        corpus_in_words(results, "prediction", corpus): {
            cell.name: found
            for cell in cells
            if not cell.encoding and (found := results.metrics(cell))
        }
        for corpus in results.corpora("prediction")
        if any(map(results.metrics, cells := results.rows("prediction", corpus)))
    }
    if not scores:
        return
    cells = [cell for cell in results.cells_in("prediction") if not cell.is_written]
    medians = {cell.name: f"{cell.model}{cell.suffix}" for cell in cells if cell.is_median}
    labels = {cell.name: cell_in_words(results, cell) for cell in cells}
    caption = "A log error of 1 is a factor of ten. Lines are 95% intervals. "
    caption += _describe_runs(results, "prediction", cells)
    figure = figures.tradeoff(scores, medians, labels)
    yield Plot("hits_against_errors", "Exact guesses against the size of errors", caption, figure)


def _sizes(results: Results) -> Iterator[Plot]:
    counts = {
        corpus_in_words(results, "prediction", corpus): about["train"]["distribution"]
        for corpus in results.corpora("prediction")
        if (about := read_corpus_record("prediction", corpus))
    }
    if counts:
        figure = figures.digit_distribution(counts)
        yield Plot("digit_distribution", "Numerals by size", "The training splits.", figure)


def _confusion(results: Results, study: str, corpus: str) -> Iterator[Plot]:
    """One corpus's confusion matrices, of digits or of labels. Questions have none."""
    about, of_digits = read_corpus_record(study, corpus), study == "prediction"
    if not of_digits and "labels" not in about:
        return
    # Models first, so that each training arm fills a row.
    cells = sorted(results.cells(study, corpus), key=lambda cell: cell.encoder is None)
    cells = [cell for cell in cells if not (cell.encoding or (of_digits and cell.is_baseline))]
    count = _digit_matrix if of_digits else _label_matrix
    digits = [*map(str, range(1, _MOST_DIGITS)), f"{_MOST_DIGITS}+"]
    classes = digits if of_digits else list(about["labels"])
    matrices = [
        (
            cell_in_words(results, cell, ",\n"),
            np.mean([count(x.records, classes) for x in runs], axis=0),
        )
        for cell in cells
        if (runs := read_runs(cell.files))
    ]
    if not matrices:
        return
    (names, key), opening = short_names(classes), _sentence_opening(results, corpus)
    caption = "Counts, shaded by row." if len(classes) == 2 else "Percent of each row."
    caption += f"{key} {describe_corpus(results, study, corpus, title=opening)} "
    caption += _describe_runs(results, study, cells)
    if any((counts.sum(axis=1) == 0).any() for _, counts in matrices):
        caption += " A grey row has no example."
    if of_digits:
        name, what, across = f"digit_confusion_{corpus}", "digits", 4
    else:
        arms = len(getattr(results.params, study).test_arms)
        name, what, across = f"confusion_{study}_{corpus}", "label", arms * math.ceil(4 / arms)
    title = f"True against predicted {what}: {corpus_in_words(results, study, corpus)}"
    yield Plot(name, title, caption, figures.confusions(matrices, names, what, across))


def _sentence_opening(results: Results, corpus: str) -> str:
    """A corpus in words, with a capital unless the name is a user's."""
    words = unmarked_corpus(results, corpus)
    return words[0].upper() + words[1:] if results.is_the_papers(corpus) else words


def _describe_runs(results: Results, study: str, cells: list[Cell]) -> str:
    warnings = _warn_of_parts(results, cells) + warn_out_of_date(results, cells)
    return describe_encoders(results, study) + warnings


def _warn_of_parts(results: Results, cells: list[Cell]) -> str:
    names = ", ".join(dict.fromkeys(cell.name for cell in cells if results.part_mark(cell)))
    return f" Scored on a sample of the test set: {names}." if names else ""


def _digit_matrix(run: pd.DataFrame, classes: list[str]) -> np.ndarray:
    """Count true against predicted numbers of digits. No answer counts with the longest."""
    borders = 10.0 ** np.arange(1, len(classes))
    gold, predicted = (
        np.searchsorted(borders, np.abs(run[name].to_numpy(float)), "right")
        for name in ("gold", "pred_1")
    )
    return confusion_matrix(gold, predicted, labels=np.arange(len(classes)))


def _label_matrix(run: pd.DataFrame, classes: list[str]) -> np.ndarray:
    return confusion_matrix(run["gold"], run["pred"].fillna(""), labels=classes)


def _copy_curves(results: Results, target: Path) -> None:
    target.mkdir()
    for study in STUDIES:
        for corpus in getattr(results.params, study).corpora:
            for cell in results.cells(study, corpus):
                for seed in cell.seeds:
                    if (curve := paths.curve_file(cell.folder, seed)).is_file():
                        name = f"{study}_{corpus}_{cell.folder.name}_seed{seed}.csv"
                        shutil.copyfile(curve, target / name)
