"""The baselines stage: every baseline of one corpus."""

from pathlib import Path

import numpy as np

from numbench.baselines import labels, numerals
from numbench.common import layout
from numbench.common.files import atomic_folder, write_json
from numbench.common.provenance import versions
from numbench.common.records import RANKS, ranking_columns, read_split, write_predictions
from numbench.common.settings import read_yaml


def run_baselines(study: str, corpus: str, source: str | None = None) -> None:
    """For a transfer, `source` is the corpus to train on."""
    names = read_yaml()[study]["baselines"]
    file = "examples.parquet" if study == "prediction" else "num.parquet"
    train, test = (layout.examples(study, name) / file for name in (source or corpus, corpus))
    with atomic_folder(layout.results(study, corpus) / "baselines") as folder:
        for name in names:
            write = _rank_numerals if study == "prediction" else _classify
            write(name, train, test, layout.predictions_file(folder, name))
        write_json(
            layout.provenance_file(folder), {"versions": versions("numbench", "scikit-learn")}
        )


def _rank_numerals(name: str, train: Path, test: Path, target: Path) -> None:
    examples = read_split(test, "test")
    rankings = numerals.BASELINES[name](read_split(train, "train")["gold"].to_numpy(), examples)
    padded = np.array([ranking + [np.nan] * (RANKS - len(ranking)) for ranking in rankings])
    write_predictions(target, examples, ranking_columns(padded))


def _classify(name: str, train: Path, test: Path, target: Path) -> None:
    seen, examples = read_split(train, "train"), read_split(test, "test")
    if "gold" in examples.column_names:  # Questions have no baseline.
        columns = seen["text"], seen["gold"], examples["text"]
        predicted = labels.BASELINES[name](*(column.to_pylist() for column in columns))
        write_predictions(target, examples, {"pred": predicted})
