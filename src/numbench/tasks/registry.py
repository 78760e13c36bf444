"""Every task by its name. A new one is a file, and an entry in `TASKS`."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from numbench.io.errors import UserError, suggest
from numbench.io.importing import import_named, is_import_path, reporting_failure
from numbench.tasks.drills import DRILLS, Drill
from numbench.tasks.numersense import open_numersense
from numbench.tasks.opening import open_file, open_published_labels, open_published_numerals
from numbench.tasks.problems.gsm8k import open_gsm8k
from numbench.tasks.problems.svamp import open_svamp
from numbench.tasks.problems.variants import VARIANTS
from numbench.tasks.problems.word_problems import WordProblems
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
    **dict.fromkeys(DRILLS, Drill),
    "svamp": open_svamp,
    "gsm8k": open_gsm8k,
}
_ALL = "all"


def expand_names(names: Iterable[str]) -> list[str]:
    """List the distinct tasks that are named.

    A family such as `skills` stands for its members, and `svamp/all` for every variant. A variant
    comes after its original, which it is compared with.
    """
    expanded = []
    for name in names:
        if original := original_of(name):
            is_all = name.endswith(f"/{_ALL}")
            expanded += [original, *([f"{original}/{x}" for x in VARIANTS] if is_all else [name])]
        else:
            family = [] if name in TASKS else [x for x in TASKS if x.startswith(f"{name}/")]
            expanded += family or [name]
    return list(dict.fromkeys(expanded))


def original_of(name: str) -> str:
    """The task or file that a name such as `svamp/redrawn` is a variant of, or else ""."""
    original, _, variant = name.rpartition("/")
    is_source = original in TASKS or (Path(original).suffix and not Path(name).exists())
    return original if is_source and variant in (*VARIANTS, _ALL) else ""


def require_task(name: str, key: str) -> None:
    """Refuse a name, given under `key`, that is no built-in task, no class and no file."""
    name = original_of(name) or name
    if not (name in TASKS or is_import_path(name) or Path(name).exists()):
        known = [*TASKS, *expand_names(["svamp/all"])[1:]]
        raise UserError(f"{key}: '{name}' is no file and no built-in task. {suggest(name, known)}")


def open_tasks(
    names: Iterable[str], options: TaskOptions, requests: Collection[Request] = ()
) -> dict[str, Task]:
    """Open each task that the names stand for. A variant is made from its original."""
    tasks: dict[str, Task] = {}
    for name in expand_names(names):
        if not original_of(name):
            tasks[name] = open_task(name, options, requests)
        elif isinstance(original := tasks[original_of(name)], WordProblems):
            tasks[name] = original.variant(name)
        else:
            raise UserError(f"{name}: {original.name} has no word problems, so it has no variants.")
    return tasks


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
