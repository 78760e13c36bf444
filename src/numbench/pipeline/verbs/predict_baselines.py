"""The `baselines` stages: every baseline of one corpus."""

from pathlib import Path

from numbench.io import paths
from numbench.io.examples import read_split, summarise_examples
from numbench.io.files import atomic_folder, write_json
from numbench.io.predictions import pad_rankings, ranking_columns
from numbench.io.provenance import provenance
from numbench.io.runs import Run, write_run
from numbench.pipeline.inputs import Inputs
from numbench.scoring.gradings import LABELS, NUMERALS
from numbench.tasks.baselines import labels, numerals


def run(inputs: Inputs, study: str, corpus: str, source: str | None = None) -> None:
    """For a transfer, `source` is the corpus to train on."""
    train = inputs.file(paths.examples_file(study, source or corpus))
    test = inputs.file(paths.examples_file(study, corpus))
    write = _rank_numerals if study == "prediction" else _classify
    with atomic_folder(paths.results(study, corpus) / "baselines") as folder:
        for name in inputs.parameter(study, "baselines"):
            write(corpus, name, train, test, paths.predictions_file(folder, name))
        record = provenance(
            "scikit-learn", trained_on=summarise_examples(train), tested_on=summarise_examples(test)
        )
        write_json(paths.provenance_file(folder), record)


def _rank_numerals(corpus: str, name: str, train: Path, test: Path, target: Path) -> None:
    examples = read_split(test, "test")
    rankings = numerals.BASELINES[name](read_split(train, "train")["gold"].to_numpy(), examples)
    columns = ranking_columns(pad_rankings(rankings))
    write_run(target, Run.of(corpus, NUMERALS.name, examples, columns))


def _classify(corpus: str, name: str, train: Path, test: Path, target: Path) -> None:
    seen, examples = read_split(train, "train"), read_split(test, "test")
    if "gold" in examples.column_names:  # Questions have no baseline.
        columns = seen["text"], seen["gold"], examples["text"]
        predicted = labels.BASELINES[name](*(column.to_pylist() for column in columns))
        write_run(target, Run.of(corpus, LABELS.name, examples, {"pred": predicted}))
