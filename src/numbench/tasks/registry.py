"""Every task by its name. A new one is a file, and an entry in `TASKS`.

A task's module is imported only when the task is opened, so no stage depends on another's code.
"""

import importlib
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from numbench.io.errors import UserError, suggest
from numbench.io.importing import import_named, is_import_path, reporting_failure
from numbench.tasks.problems.variants import EVERY_VARIANT, SEPARABLE_SKILLS, variants_of
from numbench.tasks.prompt import Request
from numbench.tasks.task import Task, TaskOptions

# The class or function that makes each task from its name and options, as `module:name` in tasks/.
TASKS = {
    "wp": "opening:open_published_numerals",
    "sp": "opening:open_published_numerals",
    "ft": "opening:open_published_numerals",
    "at": "opening:open_published_numerals",
    "numersense": "numersense:open_numersense",
    "sms": "opening:open_published_labels",
    "skills/add": "skills.add:Add",
    "skills/subtract": "skills.subtract:Subtract",
    "skills/multiply": "skills.multiply:Multiply",
    "skills/divide": "skills.divide:Divide",
    "skills/larger": "skills.larger:Larger",
    "skills/sort": "skills.sort:Sort",
    "skills/round": "skills.round:Round",
    "skills/convert": "skills.convert:Convert",
    "skills/percent": "skills.percent:Percent",
    "skills/digit": "skills.digit:Digit",
    "skills/write": "skills.write:Write",
    "drills/add": "drills:Drill",
    "drills/subtract": "drills:Drill",
    "drills/multiply": "drills:Drill",
    "drills/compare": "drills:Drill",
    "long/add": "long_drills:LongDrill",
    "long/subtract": "long_drills:LongDrill",
    "long/multiply": "long_drills:LongProduct",
    "svamp": "problems.svamp:open_svamp",
    "gsm8k": "problems.gsm8k:open_gsm8k",
    "tatqa": "problems.tatqa:open_tatqa",
}
PROBLEM_SETS = ("svamp", "gsm8k", "tatqa")  # The built-in tasks that have variants.
_FILE = "opening:open_file"
_ALL = "all"


def expand_names(names: Iterable[str]) -> list[str]:
    """List the distinct tasks that are named.

    A family such as `skills` stands for its members, and `svamp/all` for every variant. A variant
    comes after its original, which it is compared with.
    """
    expanded = []
    for name in names:
        if name == "skills/separators":
            expanded += [x for skill in SEPARABLE_SKILLS for x in (skill, *variants_of(skill))]
        elif original := original_of(name):
            is_all = name.endswith(f"/{_ALL}")
            expanded += [original, *(variants_of(original) if is_all else [name])]
        else:
            family = [] if name in TASKS else [x for x in TASKS if x.startswith(f"{name}/")]
            expanded += family or [name]
    return list(dict.fromkeys(expanded))


def original_of(name: str) -> str:
    """Return the task or file that a name such as `svamp/redrawn` is a variant of, or else ""."""
    original, _, variant = name.rpartition("/")
    is_source = original in TASKS or (Path(original).suffix and not Path(name).exists())
    return original if is_source and variant in (*EVERY_VARIANT, _ALL) else ""


def require_task(name: str, key: str) -> None:
    """Refuse a name, given under `key`, that is no built-in task, no class and no file."""
    original = original_of(name)
    if original in PROBLEM_SETS and name not in (*variants_of(original), f"{original}/{_ALL}"):
        raise UserError(f"{key}: there is no {name}. Name {' or '.join(variants_of(original))}.")
    name = original or name
    if not (name in TASKS or is_import_path(name) or Path(name).exists()):
        known = [*TASKS, *(x for problems in PROBLEM_SETS for x in variants_of(problems))]
        raise UserError(f"{key}: '{name}' is no file and no built-in task. {suggest(name, known)}")


def is_generated(name: str) -> bool:
    """Tell whether a task is a skill or a drill, whose items numbench makes itself."""
    return (original_of(name) or name) in expand_names(["skills", "drills", "long"])


def is_users_file(name: str) -> bool:
    """Tell whether a task's name is that of a user's file, or of a variant of one."""
    name = original_of(name) or name
    return name not in TASKS and not is_import_path(name)


def module_of(name: str) -> str | None:
    """Return the full name of the module of numbench that opens a task. A user's class has none."""
    opener = _FILE if is_users_file(name) else TASKS.get(original_of(name) or name)
    return opener and _module_in(opener)


def open_tasks(
    names: Iterable[str], options: TaskOptions, requests: Collection[Request] = ()
) -> dict[str, Task]:
    """Open each task that the names stand for. A variant is made from its original."""
    tasks: dict[str, Task] = {}
    for name in expand_names(names):
        if original := original_of(name):
            tasks[name] = tasks[original].variant(name)
        else:
            tasks[name] = open_task(name, options, requests)
    return tasks


def open_task(name: str, options: TaskOptions, requests: Collection[Request] = ()) -> Task:
    """Open a built-in task, a user's `module:Class`, or a file for a model with these requests."""
    if name in TASKS:
        return _load(TASKS[name])(name, options)
    if not is_import_path(name):
        return _load(_FILE)(name, options, requests)
    with reporting_failure(name):
        found = import_named(name, "task")
        if not (isinstance(found, type) and issubclass(found, Task)):
            raise UserError(f"{name} is no task. Derive it from numbench.tasks.WrittenTask.")
        task = found(name, options)
        task.questions(task.requests[0])  # So that a fault in the user's code shows at once.
    return task


def _module_in(opener: str) -> str:
    return f"{__package__}.{opener.partition(':')[0]}"


def _load(opener: str) -> Callable[..., Task]:
    return getattr(importlib.import_module(_module_in(opener)), opener.partition(":")[2])
