"""Every task by its name. A new one is a file, and an entry in `TASKS`."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from numbench.io.errors import UserError, suggest
from numbench.io.importing import import_named, is_import_path, reporting_failure
from numbench.tasks.numersense import open_numersense
from numbench.tasks.opening import open_file, open_published_labels, open_published_numerals
from numbench.tasks.skills.add import Add
from numbench.tasks.skills.convert import Convert
from numbench.tasks.skills.digit import Digit
from numbench.tasks.skills.divide import Divide
from numbench.tasks.skills.larger import Larger
from numbench.tasks.skills.multiply import Multiply
from numbench.tasks.skills.percent import Percent
from numbench.tasks.skills.round import Round
from numbench.tasks.skills.sort import Sort
from numbench.tasks.skills.subtract import Subtract
from numbench.tasks.skills.write import Write
from numbench.tasks.task import Request, Task, TaskOptions

TASKS: dict[str, Callable[[str, TaskOptions], Task]] = {
    "wp": open_published_numerals,
    "sp": open_published_numerals,
    "ft": open_published_numerals,
    "at": open_published_numerals,
    "numersense": open_numersense,
    "sms": open_published_labels,
    "skills/add": Add,
    "skills/subtract": Subtract,
    "skills/multiply": Multiply,
    "skills/divide": Divide,
    "skills/larger": Larger,
    "skills/sort": Sort,
    "skills/round": Round,
    "skills/convert": Convert,
    "skills/percent": Percent,
    "skills/digit": Digit,
    "skills/write": Write,
}


def expand_names(names: Iterable[str]) -> list[str]:
    """List the distinct tasks that are named. A family such as `skills` stands for its members."""
    expanded = []
    for name in names:
        family = [] if name in TASKS else [x for x in TASKS if x.startswith(f"{name}/")]
        expanded += family or [name]
    return list(dict.fromkeys(expanded))


def require_task(name: str, key: str) -> None:
    """Refuse a name, given under `key`, that is no built-in task, no class and no file."""
    if not (name in TASKS or is_import_path(name) or Path(name).exists()):
        raise UserError(f"{key}: '{name}' is no file and no built-in task. {suggest(name, TASKS)}")


def open_task(name: str, options: TaskOptions, requests: Collection[Request] = ()) -> Task:
    """Open a built-in task, a user's `module:Class`, or a file for a model with these requests."""
    if name in TASKS:
        return TASKS[name](name, options)
    if not is_import_path(name):
        return open_file(name, options, requests)
    with reporting_failure(name):
        found = import_named(name, "task")
        if not (isinstance(found, type) and issubclass(found, Task)):
            raise UserError(f"{name} is no task. Derive it from numbench.tasks.WrittenTask.")
        task = found(name, options)
        task.questions(task.requests[0])  # So that a fault in the user's code shows at once.
    return task
