"""The `evaluate` stages: one model of any kind, as it comes, on one corpus."""

import time
from pathlib import Path

from numbench.config.evaluated import ModelEntry, OwnModelEntry, evaluation_settings
from numbench.config.training import training_for
from numbench.evaluation.asking import answer_columns, ask
from numbench.evaluation.journal import Journal
from numbench.evaluation.loading import LIBRARIES, find_model
from numbench.io import paths
from numbench.io.examples import read_split, summarise_examples
from numbench.io.files import atomic_folder, write_json
from numbench.io.predictions import write_predictions
from numbench.io.provenance import provenance
from numbench.pipeline.inputs import Inputs
from numbench.tasks.question_set import QuestionSet


def run(inputs: Inputs, corpus: str, name: str) -> None:
    in_study = inputs.parameter("prediction", "corpora", corpus)
    study = {
        "training": inputs.parameter("prediction", "training"),
        "corpora": {corpus: in_study or {}},
    }
    training = training_for(study, corpus, {})
    entry = _entry(inputs, name)
    asked = _read_question_set(inputs, corpus, is_probes=in_study is None)
    model = find_model(entry.as_model(), training)
    rows = asked.sample(entry.limit)
    questions, examples = asked.questions(rows, training.window), asked.examples.take(rows)
    journal, started = Journal([model.about, inputs.digest()], questions), time.monotonic()
    was_resumed = bool(journal.read())
    answers = ask(model, questions, journal, f"{name} on {corpus}")
    with atomic_folder(paths.evaluated_results(corpus, name)) as folder:
        columns = answer_columns(answers, examples["gold"].to_pylist())
        write_predictions(paths.predictions_file(folder, name), examples, columns)
        record = provenance(
            *LIBRARIES,
            **model.about,
            seconds=None if was_resumed else round(time.monotonic() - started, 1),
            settings=evaluation_settings(entry, training),
            tested_on=summarise_examples(paths.examples_file("prediction", corpus)),
        )
        write_json(paths.provenance_file(folder), record)
    journal.remove()


def _entry(inputs: Inputs, name: str) -> ModelEntry | OwnModelEntry:
    if inputs.parameter("prediction", "own_models", name) is None:
        return inputs.settings(ModelEntry, "prediction", "models", name)
    own = inputs.settings(OwnModelEntry, "prediction", "own_models", name)
    inputs.file(Path(own.path))
    return own


def _read_question_set(inputs: Inputs, corpus: str, is_probes: bool) -> QuestionSet:
    folder = inputs.file(paths.examples("prediction", corpus))
    examples = paths.examples_file("prediction", corpus)
    return QuestionSet(
        read_split(examples, "test"),
        read_split(folder / "passages.parquet", "test"),
        read_split(examples, "train")["gold"].to_numpy(),
        is_probes,
    )
