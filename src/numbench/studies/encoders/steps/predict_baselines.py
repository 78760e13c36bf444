"""The `baselines` stages: every baseline of one corpus."""

from collections.abc import Mapping

import pyarrow as pa

from numbench.io import paths
from numbench.io.examples import read_split, summarise_examples
from numbench.io.files import atomic_folder, write_json
from numbench.io.predictions import pad_rankings, ranking_columns
from numbench.io.provenance import provenance
from numbench.io.runs import Run, write_run
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.settings import grading_name
from numbench.tasks.baselines import labels, numerals


def run(inputs: Inputs, study: str, corpus: str, source: str | None = None) -> None:
    """Write each baseline's predictions. For a transfer, `source` is the corpus to train on."""
    train = inputs.file(paths.examples_file(study, source or corpus))
    test = inputs.file(paths.examples_file(study, corpus))
    grading = grading_name(study, corpus)
    predict = _PREDICTORS.get(grading)  # Questions have no baseline.
    with atomic_folder(paths.results(study, corpus) / "baselines") as folder:
        for name in inputs.parameter(study, "baselines"):
            if predict:
                seen, examples = read_split(train, "train"), read_split(test, "test")
                answered = Run.of(corpus, grading, examples, predict(name, seen, examples))
                write_run(paths.predictions_file(folder, name), answered)
        record = provenance(
            "scikit-learn", trained_on=summarise_examples(train), tested_on=summarise_examples(test)
        )
        write_json(paths.provenance_file(folder), record)


def _rank_numerals(name: str, train: pa.Table, test: pa.Table) -> Mapping[str, object]:
    return ranking_columns(pad_rankings(numerals.BASELINES[name](train["gold"].to_numpy(), test)))


def _classify(name: str, train: pa.Table, test: pa.Table) -> Mapping[str, object]:
    columns = train["text"], train["gold"], test["text"]
    return {"pred": labels.BASELINES[name](*(column.to_pylist() for column in columns))}


_PREDICTORS = {"numerals": _rank_numerals, "labels": _classify}
