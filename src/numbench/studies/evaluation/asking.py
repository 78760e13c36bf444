"""List the questions for a model of the section `evaluation`, and grade its stored replies."""

import shutil
from collections.abc import Collection
from pathlib import Path

from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training
from numbench.io import paths
from numbench.io.files import atomic_folder, read_json, write_json, write_json_lines
from numbench.io.importing import is_import_path
from numbench.io.provenance import Provenance
from numbench.runs.asking import Questionnaire, grade_stored
from numbench.runs.replies import QuestionList, StoredReplies, questions_file
from numbench.steps.grading_stage import (
    keep_earlier_grades,
    list_for_model,
    settings_with,
    store_run,
    write_task_fingerprints,
)
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import place_of, watch_own_file
from numbench.studies.evaluation.params import AskedModel, Evaluation
from numbench.studies.evaluation.paths import asked_provenance, asked_results, asked_transcripts
from numbench.tasks.licences import is_at_hand, is_public
from numbench.tasks.prompt import Request
from numbench.tasks.registry import expand_names, is_users_file, open_tasks, original_of
from numbench.tasks.task import TaskOptions


def replies_key(model: str) -> Path:
    return Path("evaluation", model)


def list_questions(inputs: Inputs, name: str) -> None:
    """Write a model's question list, and beside it the fingerprints of its tasks' code."""
    section = inputs.settings(Evaluation, "evaluation")
    entry, training = section.models[name], Training(window=TaskOptions.window)
    names = expand_names([*section.tasks, *entry.more_tasks])
    for path in files_of_tasks(section):
        watch_own_file(inputs, path)
    abilities = _abilities_of(entry) if any(map(is_users_file, names)) else []
    # A reply can quote a user's own prompt too.
    public = [] if entry.prompt_files else list(filter(is_public, names))
    tasks = _open(entry, names, abilities).listed(public)
    sources = {path: watch_own_file(inputs, path) for path in _files_of_model(section, entry)}
    listed = list_for_model(f"ask_replies@{name}", entry, training, tasks, sources)
    file = questions_file(replies_key(name))
    with atomic_folder(file.parent) as folder:
        write_json(folder / file.name, {**listed, "abilities": abilities})
        write_task_fingerprints(folder / "task_code", names)


def open_questions(listed: QuestionList) -> Questionnaire:
    """Open the tasks of a question list."""
    return _open(ModelEntry(**listed["model"]), listed["tasks"], listed["abilities"])


def grade_model(name: str, tolerance: float, only_committed: bool = False) -> None:
    """Grade a model's stored replies into its records, its provenance and its transcripts.

    With `only_committed`, a task keeps its records unless git has its replies and its questions
    need no download.
    """
    stored, output = StoredReplies(replies_key(name)), asked_results(name)
    listed, earlier = stored.listed, _earlier_provenance(output)
    replies = {
        task: found
        for task, about in listed["tasks"].items()
        if not only_committed or (about["is_public"] and is_at_hand(task))
        if (found := stored.read(task))
    }
    if only_committed and not replies:
        return
    entry = ModelEntry(**listed["model"], tolerance=tolerance)
    tasks = _open(entry, replies, listed["abilities"]).tasks
    provenance, transcripts = {}, {}
    with atomic_folder(output) as results:
        for task in listed["tasks"]:
            folder = paths.task_folder(task)
            file, old_file = (paths.predictions_file(x / folder, name) for x in (results, output))
            if task in replies:
                details: Provenance = {"settings": settings_with(listed, tolerance)}
                details["note"] = tasks[task].note
                run, transcript = grade_stored(tasks[task], replies[task], stored.advice, **details)
                store_run(file, run, old_file)
                provenance[folder], transcripts[folder] = run.provenance, transcript
                continue
            has_records = old_file.is_file() and folder in earlier
            if not only_committed:
                asked_on = stored.provenance_of(task)["date"]
                has_grades = has_records and earlier[folder]["date"] == asked_on
                keep_earlier_grades(stored, f"{task} of {name}", has_grades)
            if has_records:
                file.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(old_file, file)
                provenance[folder] = earlier[folder]
        write_json(asked_provenance(results), provenance)
    if not only_committed:
        with atomic_folder(asked_transcripts(name)) as logs:
            for folder, rows in transcripts.items():
                if rows:
                    write_json_lines(logs / f"{folder}.jsonl", rows)


def files_of_tasks(section: Evaluation) -> set[str]:
    """Return the entries of `files` that hold a user's task, questions or prompt."""
    tasks = [original_of(task) or task for task in expand_names(section.every_task)]
    prompts = [file for model in section.models.values() for file in model.prompt_files]
    return _files_holding(section, [*tasks, *prompts])


def _open(
    entry: ModelEntry, names: Collection[str], abilities: Collection[Request]
) -> Questionnaire:
    return Questionnaire(open_tasks(names, TaskOptions().as_for(entry), abilities), entry)


def _earlier_provenance(results: Path) -> dict[str, Provenance]:
    file = asked_provenance(results)
    return read_json(file) if file.is_file() else {}


def _abilities_of(entry: AskedModel) -> list[Request]:
    """Find which requests a model answers. That reads its config, and not its weights."""
    from numbench.backends.loading import find_model

    return list(find_model(entry).answers)


def _files_of_model(section: Evaluation, entry: AskedModel) -> list[str]:
    """Return the entries of `files` whose edits could change a model's answers to a question.

    A user's code can read any of them, so it gets all but those that hold only tasks or prompts.
    """
    if entry.url:
        return []
    own = _files_holding(section, [entry.model])
    if not (is_import_path(entry.model) or Path(entry.model).is_file()):
        return sorted(own)
    return sorted(own | ({*section.files.values()} - files_of_tasks(section)))


def _files_holding(section: Evaluation, names: Collection[str]) -> set[str]:
    places = [place.resolve() for place in map(place_of, names) if place]
    return {
        path
        for path in section.files.values()
        if any(place.is_relative_to(Path(path).resolve()) for place in places)
    }
