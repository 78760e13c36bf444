"""The `evaluate` stages: one model of any kind, as it comes, on one corpus of the workspace."""

from pathlib import Path

from numbench.config.evaluated import ModelEntry, OwnModelEntry, evaluation_settings
from numbench.config.training import training_for
from numbench.evaluation.loading import find_model
from numbench.evaluation.runner import Runner
from numbench.io import paths
from numbench.io.examples import read_split, summarise_examples
from numbench.io.files import atomic_folder
from numbench.io.runs import write_cell
from numbench.pipeline.inputs import Inputs
from numbench.tasks.hidden_numerals import Gaps, HiddenNumerals
from numbench.tasks.numersense import NumerSense
from numbench.tasks.task import TaskOptions


def run(inputs: Inputs, corpus: str, name: str) -> None:
    in_study = inputs.parameter("prediction", "corpora", corpus)
    study = {
        "training": inputs.parameter("prediction", "training"),
        "corpora": {corpus: in_study or {}},
    }
    training, entry = training_for(study, corpus, {}), _entry(inputs, name)
    inputs.file(paths.examples("prediction", corpus))
    kind = NumerSense if in_study is None else HiddenNumerals
    options = TaskOptions(window=training.window).as_for(entry)
    task = kind(corpus, options, _read_gaps(corpus))
    with Runner(find_model(entry.as_model(), training), made_by=inputs.digest()) as runner:
        outcome = runner.run(
            task,
            settings=evaluation_settings(entry, training),
            tested_on=summarise_examples(paths.examples_file("prediction", corpus)),
        )
        with atomic_folder(paths.evaluated_results(corpus, name)) as folder:
            write_cell(folder, name, outcome.run)


def _entry(inputs: Inputs, name: str) -> ModelEntry | OwnModelEntry:
    if inputs.parameter("prediction", "own_models", name) is None:
        return inputs.settings(ModelEntry, "prediction", "models", name)
    own = inputs.settings(OwnModelEntry, "prediction", "own_models", name)
    inputs.file(Path(own.path))
    return own


def _read_gaps(corpus: str) -> Gaps:
    examples = paths.examples_file("prediction", corpus)
    passages = read_split(examples.with_name("passages.parquet"), "test", "train")
    return Gaps(read_split(examples, "test"), read_split(examples, "train"), passages)
