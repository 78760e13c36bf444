"""What the stages that ask a model share. They store its replies, and grade nothing.

Their fingerprints must not cover the tasks or the reader, or a reworded legend would rerun every
model. So a study's tasks are loaded by name, which a fingerprint does not follow. What they ask is
covered by the question list instead: the stage depends on it, and refuses any other questions.
"""

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training
from numbench.io.errors import UserError
from numbench.io.files import read_json
from numbench.runs.replies import (
    ListedTask,
    QuestionList,
    TaskReplies,
    questions_file,
    write_replies,
)
from numbench.runs.runner import Runner, Stage
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watch_own_file


class Questions(Protocol):
    """The part of `runs.asking.Questionnaire` that these stages use."""

    def require_as_listed(self, listed: Mapping[str, ListedTask]) -> None: ...

    def ask(self, runner: Runner) -> dict[str, TaskReplies]: ...


def open_listed(module: str, listed: QuestionList) -> Questions:
    """Open a list's tasks with the `open_questions` of a module, named without `numbench.`."""
    questions: Questions = importlib.import_module(f"numbench.{module}").open_questions(listed)
    questions.require_as_listed(listed["tasks"])
    return questions


def read_listed(inputs: Inputs, cell: Path) -> QuestionList:
    """Read a cell's question list, and watch the files that its model is made of."""
    if not (file := questions_file(cell)).is_file():
        raise UserError(f"{file} has not been made. Run `dvc repro`, without --single-item.")
    listed: QuestionList = read_json(file)
    for source, fingerprint in listed["sources"].items():
        if watch_own_file(inputs, source) != fingerprint:
            raise UserError(
                f"{source} changed after the questions were listed. Run `dvc repro` again."
            )
    return listed


def ask_listed_model(inputs: Inputs, cell: Path, results: Path, module: str) -> None:
    """Ask the model of a cell's question list, and store its replies.

    `results` is the folder that the replies will be graded into, and `module` opens the tasks.
    """
    listed = read_listed(inputs, cell)
    # Taken before the list is watched, since a new task or `batch_size` changes no answer.
    made_by = [inputs.digest(), listed["settings"]]
    inputs.file(questions_file(cell))
    model = find_model(ModelEntry(**listed["model"]), Training(**listed["training"]))
    questions = open_listed(module, listed)
    public = {key for key, task in listed["tasks"].items() if task["is_public"]}
    with Runner(model, made_by, Stage(results, inputs.digest())) as runner:
        write_replies(cell, listed, questions.ask(runner), public)
