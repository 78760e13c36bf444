"""What a decoder is trained on and tested on: the examples of tasks, or a corpus's plain text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest

import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from numbench.config.decoders import Material
from numbench.io.errors import UserError
from numbench.io.files import digest_text
from numbench.io.runs import Run
from numbench.tasks.drills import Drill
from numbench.tasks.hidden_numerals import HiddenNumerals
from numbench.tasks.prompt import Prompt
from numbench.tasks.registry import open_tasks
from numbench.tasks.task import Task, TaskOptions
from numbench.tasks.written import WrittenTask

_Lesson = tuple[str, str, bool]  # A prompt, what is to follow it, and whether nothing else may.


def open_material(material: Material) -> dict[str, list[Task]]:
    """Open the tasks that are trained on, under "", and those of each further test.

    They are asked as a decoder is trained: in plain lines, with no solved example.
    """
    of_drills = material.model_dump(include={"digits", "padded"})
    options = TaskOptions(material.limit, "test", shots=0, style="plain", **of_drills)

    def opened(names: list[str]) -> list[Task]:
        tasks = open_tasks(names, options, ("rank", "generate"))
        # A variant brings its original along, which would blur its score.
        return [tasks[names[0]]] if len(names) == 1 and names[0] in tasks else [*tasks.values()]

    trained = [
        x.for_training() if isinstance(x, WrittenTask) else x for x in opened(material.train)
    ]
    return {"": trained} | {name: opened([name]) for name in material.tests}


def lessons_table(material: Material, tests: Mapping[str, Sequence[Task]], key: str) -> pa.Table:
    """The examples of the tasks that are trained on, which take turns. None is in any test."""
    for tasks in tests.values():
        if not any(
            all(isinstance(x, kind) for x in tasks) for kind in (WrittenTask, HiddenNumerals)
        ):
            raise UserError(f"{key}: name tasks with written answers, or corpora of text: no mix.")
        if len({isinstance(task, Drill) for task in tasks}) > 1:
            raise UserError(f"{key}: drills have tests of their own kind, so name them alone.")
    written = [x for tasks in tests.values() for x in tasks if isinstance(x, WrittenTask)]
    tested = {item.text for task in written for item in task.asked}
    rows = []
    for split, most in (("train", material.examples), ("validation", material.validation)):
        in_turn = zip_longest(*(_lessons(task, split, tested) for task in tests[""]))
        lessons = islice(filter(None, chain.from_iterable(in_turn)), most)
        if not (found := [(split, *x) for x in tqdm(lessons, split, most, leave=False, delay=3)]):
            raise UserError(f"{key}: no {split} example is left beside those that are tested.")
        rows += found
    splits, prompts, answers, are_exact = zip(*rows, strict=True)
    columns = {"split": splits, "prompt": prompts, "gold": answers, "is_exact": are_exact}
    return pa.table({"id": list(map(digest_text, prompts)), **columns})


def pooled(name: str, runs: Sequence[Run]) -> Run:
    """The runs of several tasks as one, in which each record names its `part`."""
    if len(runs) == 1:
        return runs[0]
    parts = [
        run.records.assign(id=run.task + "/" + run.records["id"], part=run.task) for run in runs
    ]
    if any("stretch" in part for part in parts):  # The others have no item beyond their training.
        parts = [part if "stretch" in part else part.assign(stretch=1.0) for part in parts]
    return replace(runs[0], task=name, records=pd.concat(parts, join="inner", ignore_index=True))


def _lessons(task: Task, split: str, tested: set[str]) -> Iterator[_Lesson]:
    if isinstance(task, HiddenNumerals):
        yield from (("", text, False) for text in sorted(task.texts(split), key=digest_text))
    elif isinstance(task, WrittenTask):
        first = task.questions("generate")[0]
        for item in task.held_out(split):
            if item.text not in tested:
                prompt = Prompt(item.text, first.instruction, template=first.template).as_lines()
                space = "" if prompt.endswith("=") else " "
                yield prompt, f"{space}{item.working or item.answer}", not item.working
