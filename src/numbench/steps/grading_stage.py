"""What the stages that list questions and that grade stored replies share. They load no model."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from numbench.config.evaluated import ModelEntry, OwnModelEntry, evaluation_settings
from numbench.config.training import Training
from numbench.io.errors import UserError, say
from numbench.io.files import write_text
from numbench.io.provenance import StoredSettings
from numbench.io.runs import Run, write_run
from numbench.runs.replies import PRIVATE_REPLIES, ListedTask, QuestionList, StoredReplies
from numbench.steps.fingerprints import Code
from numbench.tasks.registry import expand_names, module_of


def list_for_model(
    stage: str,
    entry: ModelEntry | OwnModelEntry,
    training: Training,
    tasks: dict[str, ListedTask],
    sources: dict[str, str],
) -> QuestionList:
    """Make the question list of a model in params.yaml, without the keys that only grading uses."""
    model = entry.as_model().model_dump(exclude_unset=True, exclude={"tolerance", "more_tasks"})
    return QuestionList(
        stage=stage,
        tasks=tasks,
        settings=evaluation_settings(entry, training) | {"tolerance": None},
        model=model,
        training=training.model_dump(exclude_unset=True),
        sources=sources,
    )


def settings_with(listed: QuestionList, tolerance: float) -> StoredSettings:
    """Return the settings to record: those that a model was asked with, and today's tolerance."""
    return listed["settings"] | {"tolerance": tolerance}


def write_task_fingerprints(file: Path, names: Iterable[str]) -> None:
    """Write the fingerprints of the modules that open some tasks, for their grading to depend on.

    A grading stage's own fingerprint lacks those, since the registry loads them by name.
    """
    modules = sorted({module for name in expand_names(names) if (module := module_of(name))})
    write_text(file, "".join(Code().of_module(module) for module in modules))


def store_run(file: Path, run: Run, earlier: Path) -> None:
    """Write a run. If its `earlier` file has the same records, keep the bytes of that one.

    They name the version of pyarrow, so git would otherwise show a change where there is none.
    """
    write_run(file, run)
    with suppress(OSError, pa.ArrowException):  # There is no earlier file, or it is damaged.
        if pq.ParquetFile(earlier).read().equals(pq.ParquetFile(file).read(), check_metadata=True):
            shutil.copyfile(earlier, file)


def keep_earlier_grades(stored: StoredReplies, what: str, has_grades: bool) -> None:
    """Warn that records stay as they are, since their replies are on another machine.

    Without `has_grades` of those same replies there is nothing to keep, which is an error.
    """
    missing = f"the replies to {what} are not in git, and not in {PRIVATE_REPLIES} here"
    if not has_grades:
        raise UserError(
            f"{missing}. Copy that folder from the machine that asked the model. {stored.advice}"
        )
    say(f"warning: {missing}, so they keep their earlier grades. {stored.advice}")
