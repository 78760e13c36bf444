"""A plan: all that decides one method's decoders on one task, the fingerprints of code included.

A matrix cannot look anything up, so a training stage depends on this file and not on params.yaml.
"""

from pathlib import Path
from typing import Any

from numbench.config.decoders import Decoders
from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.files import atomic_folder, read_json
from numbench.pipeline.fingerprints import Code
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.own_code import watch_own_file, watched_entry
from numbench.tasks.registry import TASKS, expand_names, original_of

Plan = dict[str, Any]
_BUILT_IN = "numbench."


def files_of_task(section: Decoders, task: str) -> tuple[list[str], list[str]]:
    """The entries of `files` that hold a task's model, and those that hold its questions."""
    entry = section.tasks[task]
    tasks = [original_of(name) or name for name in expand_names([*entry.train, *entry.tests])]
    model = filter(None, [section.model_of(task).name])
    return _entries(section, [*model]), _entries(section, [x for x in tasks if x not in TASKS])


def files_of_method(section: Decoders, method: str) -> list[str]:
    """Those that hold a user's loss or encoding."""
    classes = [part["class"] for part in section.parts_of(method).values()]
    return _entries(section, [name for name in classes if not name.startswith(_BUILT_IN)])


def make_plan(inputs: Inputs, section: Decoders, task: str, method: str, seeds: list[int]) -> Plan:
    """The plan of a method. It is empty for one that the task leaves out."""
    if method not in section.methods_on(task):
        return {}
    settings = section.settings_of(task, method)
    modules = [part["class"].partition(":")[0] for part in section.parts_of(method).values()]
    sources = [name for name in modules if name.startswith(_BUILT_IN)]
    sources += [*files_of_method(section, method), *files_of_task(section, task)[0]]
    code = {source: fingerprint(inputs, source) for source in sources}
    return {"settings": settings, "seeds": section.tasks[task].seeds or seeds, "sources": code}


def read_plan(inputs: Inputs, task: str, method: str, output: Path) -> Plan:
    """Read a plan, and watch what it names. For an empty one, the stage's output is empty too."""
    plan = read_json(inputs.file(paths.decoder_plan(task, method)))
    if not plan:
        with atomic_folder(output):
            say(f"{method} is not among the methods of {task}.")
    require_as_prepared(inputs, plan.get("sources", {}))
    return plan


def require_as_prepared(inputs: Inputs, fingerprints: dict[str, str]) -> None:
    """DVC will record the stored fingerprints, so they must be those of what is read now."""
    for source, stored in fingerprints.items():
        if fingerprint(inputs, source) != stored:
            raise UserError(
                f"{source} changed after this task was prepared. Run `dvc repro` again."
            )


def fingerprint(inputs: Inputs, source: str) -> str:
    """Hash a built-in module, or a user's file or folder, and watch it."""
    if source.startswith(_BUILT_IN) and not Path(source).exists():
        return inputs.watch(source, lambda: Code().of_module(source))
    return watch_own_file(inputs, source)


def _entries(section: Decoders, names: list[str]) -> list[str]:
    return list(filter(None, (watched_entry(name, section.files, "decoders") for name in names)))
