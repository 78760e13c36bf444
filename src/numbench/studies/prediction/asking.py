"""List the questions for a model that is evaluated on one corpus, and grade its stored replies."""

from pathlib import Path

from numbench.config.evaluated import ModelEntry, OwnModelEntry
from numbench.config.training import Training, training_for
from numbench.io import paths
from numbench.io.examples import read_split, summarise_examples
from numbench.io.files import atomic_folder, read_json, write_json
from numbench.runs.asking import Questionnaire, grade_stored
from numbench.runs.replies import QuestionList, StoredReplies, questions_file
from numbench.steps.grading_stage import (
    keep_earlier_grades,
    list_for_model,
    settings_with,
    store_run,
)
from numbench.steps.inputs import Inputs
from numbench.tasks.hidden_numerals import Gaps, HiddenNumerals
from numbench.tasks.licences import are_open
from numbench.tasks.numersense import NumerSense
from numbench.tasks.task import TaskOptions


def replies_key(corpus: str, model: str) -> Path:
    return Path("prediction", corpus, model)


def read_entry(inputs: Inputs, name: str) -> ModelEntry | OwnModelEntry:
    """Read a model's entry under `prediction.models` or `prediction.own_models`."""
    if inputs.parameter("prediction", "own_models", name) is None:
        return inputs.settings(ModelEntry, "prediction", "models", name)
    return inputs.settings(OwnModelEntry, "prediction", "own_models", name)


def list_questions(inputs: Inputs, corpus: str, name: str) -> None:
    """Write the question list of one model on one corpus."""
    in_study = inputs.parameter("prediction", "corpora", corpus)
    study = {
        "training": inputs.parameter("prediction", "training"),
        "corpora": {corpus: in_study or {}},
    }
    training, entry = training_for(study, corpus, {}), read_entry(inputs, name)
    is_probes = in_study is None
    inputs.file(paths.examples("prediction", corpus))
    # A user's file and a data set on the Hub have no sources, so their replies are private.
    sources = [corpus] if is_probes else inputs.parameter("corpora", corpus, "sources") or []
    questions = _open(corpus, is_probes, entry.as_model(), training)
    tasks = questions.listed(public=[corpus] if are_open(sources) else [])
    kind = "evaluate_own" if isinstance(entry, OwnModelEntry) else "evaluate"
    if is_probes:
        kind += "_probes"
    listed = list_for_model(f"{kind}_replies@{corpus}-{name}", entry, training, tasks, sources={})
    file = questions_file(replies_key(corpus, name))
    with atomic_folder(file.parent) as folder:
        write_json(folder / file.name, {**listed, "is_probes": is_probes})


def open_questions(listed: QuestionList) -> Questionnaire:
    """Open the one task of a question list, from the workspace's examples."""
    (corpus,) = listed["tasks"]
    entry, training = ModelEntry(**listed["model"]), Training(**listed["training"])
    return _open(corpus, listed["is_probes"], entry, training)


def grade_model(corpus: str, name: str, tolerance: float, only_committed: bool = False) -> None:
    """Grade a model's stored replies on a corpus into its records and its provenance.

    With `only_committed`, the records stay unless git has the replies and the examples are here.
    """
    stored, output = StoredReplies(replies_key(corpus, name)), paths.evaluated_results(corpus, name)
    examples = paths.examples_file("prediction", corpus)
    if only_committed and not (stored.listed["tasks"][corpus]["is_public"] and examples.is_file()):
        return
    if (replies := stored.read(corpus)) is None:
        earlier, asked_on = paths.provenance_file(output), stored.provenance_of(corpus)["date"]
        has_grades = earlier.is_file() and read_json(earlier)["date"] == asked_on
        keep_earlier_grades(stored, f"{corpus} of {name}", has_grades)
        return
    run, _ = grade_stored(
        open_questions(stored.listed).tasks[corpus],
        replies,
        stored.advice,
        settings=settings_with(stored.listed, tolerance),
        tested_on=summarise_examples(examples),
    )
    with atomic_folder(output) as folder:
        store_run(paths.predictions_file(folder, name), run, paths.predictions_file(output, name))
        write_json(paths.provenance_file(folder), run.provenance)


def _open(corpus: str, is_probes: bool, entry: ModelEntry, training: Training) -> Questionnaire:
    examples = paths.examples_file("prediction", corpus)
    passages = read_split(examples.with_name("passages.parquet"), "test", "train")
    gaps = Gaps(read_split(examples, "test"), read_split(examples, "train"), passages)
    kind = NumerSense if is_probes else HiddenNumerals
    options = TaskOptions(window=training.window).as_for(entry)
    return Questionnaire({corpus: kind(corpus, options, gaps)}, entry)
