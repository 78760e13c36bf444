"""What the models of a study with arms answered: beside each text, and as confusion matrices."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from numbench.io import paths
from numbench.io.examples import read_split
from numbench.report.example_texts import GENERATED, Texts, shortened
from numbench.report.examples import AnsweredSet
from numbench.report.table import Plot
from numbench.studies.encoders.confusions import confusion_plot
from numbench.studies.masking.results import ARM_WORDS, ArmResults
from numbench.studies.masking.tables import confusion_name

_MATRICES_ACROSS = 4  # At least. A row holds whole training arms.


def answered_sets(results: ArmResults) -> Iterator[AnsweredSet]:
    """Give a set for each corpus and test arm."""
    for corpus in results.corpora:
        cells = results.cells_on(corpus)
        for arm in dict.fromkeys(cell.test_arm for cell in cells):
            yield AnsweredSet(
                f"{results.study}/{corpus}/{arm}",
                f"{results.corpus_name(corpus).words}, {ARM_WORDS[arm].words}",
                {results.cell_in_words(cell): cell for cell in cells if cell.test_arm == arm},
                GENERATED if results.about(corpus).get("generated") else "",
                partial(_read_texts, results.study, corpus, arm, results.seeds_of(corpus)[0]),
            )


def label_confusions(results: ArmResults) -> Iterator[Plot]:
    """Draw the confusion matrices of each corpus that has labels."""
    arms = len(results.section.test_arms)
    across = arms * math.ceil(_MATRICES_ACROSS / arms)
    for corpus in results.corpora:
        if labels := list(results.about(corpus).get("labels", ())):
            name, cells = confusion_name(results, corpus), results.cells_on(corpus)
            count = partial(_count_labels, labels)
            yield from confusion_plot(results, name, cells, "label", labels, count, across)


def _count_labels(labels: list[str], records: pd.DataFrame) -> np.ndarray:
    from sklearn.metrics import confusion_matrix  # It takes a second to import.

    return confusion_matrix(records["gold"], records["pred"].fillna(""), labels=labels)


def _read_texts(study: str, corpus: str, arm: str, seed: int) -> Texts:
    if not (file := paths.examples_file(study, corpus, arm, seed)).is_file():
        return {}
    texts = {}
    for row in read_split(file, "test").to_pylist():
        if row.get("question") is None:
            texts[row["id"]] = [shortened(row["text"])]
        else:
            asked = shortened(f"{row['question']}\n{row['text']}")
            texts[row["id"]] = [asked, ", ".join(row["answers"][0]), row["original"]]
    return texts
