"""The `evaluate` stages: one model of any kind, as it comes, on one corpus of the workspace."""

from pathlib import Path

from numbench.config.evaluated import ModelEntry, OwnModelEntry, evaluation_settings
from numbench.config.training import training_for
from numbench.evaluation.loading import find_model
from numbench.evaluation.runner import Runner, Stage
from numbench.io import paths
from numbench.io.examples import read_split, summarise_examples
from numbench.io.files import atomic_folder
from numbench.io.runs import write_cell
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.own_code import watch_base_models
from numbench.tasks.hidden_numerals import Gaps, HiddenNumerals
from numbench.tasks.numersense import NumerSense
from numbench.tasks.task import TaskOptions


def run(inputs: Inputs, corpus: str, name: str) -> None:
    in_study = inputs.parameter("prediction", "corpora", corpus)
    study = {
        "training": inputs.parameter("prediction", "training"),
        "corpora": {corpus: in_study or {}},
    }
    inputs.file(paths.examples("prediction", corpus))
    if own_path := inputs.parameter("prediction", "own_models", name, "path"):
        inputs.file(Path(own_path))
        watch_base_models(inputs, Path(own_path))
    code_and_files = inputs.digest()  # Before keys such as `batch_size`, which change no answer.
    training, entry = training_for(study, corpus, {}), _entry(inputs, name)
    kind = NumerSense if in_study is None else HiddenNumerals
    options = TaskOptions(window=training.window).as_for(entry)
    task = kind(corpus, options, _read_gaps(corpus))
    settings, output = evaluation_settings(entry, training), paths.evaluated_results(corpus, name)
    model = find_model(entry.as_model(), training)
    with Runner(model, [code_and_files, settings], Stage(output, inputs.digest())) as runner:
        tested_on = summarise_examples(paths.examples_file("prediction", corpus))
        outcome = runner.run(task, settings=settings, tested_on=tested_on)
        with atomic_folder(output) as folder:
            write_cell(folder, name, outcome.run)


def _entry(inputs: Inputs, name: str) -> ModelEntry | OwnModelEntry:
    if inputs.parameter("prediction", "own_models", name) is None:
        return inputs.settings(ModelEntry, "prediction", "models", name)
    return inputs.settings(OwnModelEntry, "prediction", "own_models", name)


def _read_gaps(corpus: str) -> Gaps:
    examples = paths.examples_file("prediction", corpus)
    passages = read_split(examples.with_name("passages.parquet"), "test", "train")
    return Gaps(read_split(examples, "test"), read_split(examples, "train"), passages)
