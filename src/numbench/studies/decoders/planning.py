"""Make a plan for each of a decoder task's methods, from params.yaml and the user's files."""

from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watched_entry
from numbench.studies.decoders.params import Decoders
from numbench.studies.decoders.plans import BUILT_IN, Plan, fingerprint
from numbench.tasks.registry import TASKS, expand_names, original_of


def files_of_task(section: Decoders, task: str) -> tuple[list[str], list[str]]:
    """List the entries of `files` that hold a task's model, and those that hold its questions."""
    entry = section.tasks[task]
    tasks = [original_of(name) or name for name in expand_names([*entry.train, *entry.tests])]
    model = filter(None, [section.model_of(task).name])
    return _entries(section, [*model]), _entries(section, [x for x in tasks if x not in TASKS])


def files_of_method(section: Decoders, method: str) -> list[str]:
    """List the entries of `files` that hold a method's own loss or encoding."""
    classes = [part["class"] for part in section.parts_of(method).values()]
    return _entries(section, [name for name in classes if not name.startswith(BUILT_IN)])


def make_plan(inputs: Inputs, section: Decoders, task: str, method: str, seeds: list[int]) -> Plan:
    """Make the plan of a method. It is empty for one that the task leaves out."""
    from numbench.studies.decoders.trials import plan_trials  # It imports torch.

    if method not in section.methods_on(task):
        return {}
    settings = section.settings_of(task, method)
    modules = [part["class"].partition(":")[0] for part in section.parts_of(method).values()]
    sources = [name for name in modules if name.startswith(BUILT_IN)]
    sources += [*files_of_method(section, method), *files_of_task(section, task)[0]]
    code = {source: fingerprint(inputs, source) for source in sources}
    return {
        "settings": settings,
        "trials": plan_trials(section, task, method),
        "seeds": section.tasks[task].seeds or seeds,
        "sources": code,
    }


def _entries(section: Decoders, names: list[str]) -> list[str]:
    return list(filter(None, (watched_entry(name, section.files, "decoders") for name in names)))
