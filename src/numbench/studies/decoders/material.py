"""What a decoder is trained on and tested on: the examples of tasks, or a corpus's plain text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
from tqdm import tqdm

from numbench.io.errors import UserError
from numbench.io.files import digest_text
from numbench.io.runs import Run
from numbench.studies.decoders.params import Material
from numbench.tasks.drills import Drill, longest_trained
from numbench.tasks.hidden_numerals import HiddenNumerals
from numbench.tasks.prompt import Prompt
from numbench.tasks.registry import open_tasks
from numbench.tasks.task import Task, TaskOptions
from numbench.tasks.written import Item, WrittenTask

_LOOKED_AT = 20  # Validation items of a user's own drill, for each one that is wanted.


class _TrainingExample(NamedTuple):
    prompt: str
    continuation: str
    is_exact: bool  # Whether no other continuation would be right.


def open_material(material: Material) -> dict[str, list[Task]]:
    """Open the tasks that are trained on, under "", and those of each further test.

    They are asked as a decoder is trained: in plain lines, with no solved example.
    """
    of_drills = material.model_dump(include={"digits", "test_digits", "padded"})
    options = TaskOptions(material.limit, "test", shots=0, style="plain", **of_drills)

    def opened(names: list[str]) -> list[Task]:
        tasks = open_tasks(names, options, ("rank", "generate"))
        # A variant brings its original along, which would blur its score.
        return [tasks[names[0]]] if len(names) == 1 and names[0] in tasks else [*tasks.values()]

    trained = [
        x.for_training() if isinstance(x, WrittenTask) else x for x in opened(material.train)
    ]
    return {"": trained} | {name: opened([name]) for name in material.tests}


def training_examples(
    material: Material, tests: Mapping[str, Sequence[Task]], key: str
) -> pa.Table:
    """Return a table of training and validation examples, none of which is in any test.

    The split `longer` has a drill's validation items with more digits than any in training. The
    tasks that are trained on take turns. `key` names their entry in params.yaml, for errors.
    """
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
    for split in ("train", "validation", "longer"):
        most = material.examples if split == "train" else material.validation
        in_turn = zip_longest(*(_examples_of(x, split, tested, material) for x in tests[""]))
        examples = islice(filter(None, chain.from_iterable(in_turn)), most)
        found = [(split, *x) for x in tqdm(examples, split, most, leave=False, delay=3)]
        if not found and split != "longer":
            raise UserError(f"{key}: no {split} example is left beside those that are tested.")
        rows += found
    splits, prompts, answers, are_exact = zip(*rows, strict=True)
    columns = {"split": splits, "prompt": prompts, "gold": answers, "is_exact": are_exact}
    return pa.table({"id": list(map(digest_text, prompts)), **columns})


def pool_runs(name: str, runs: Sequence[Run]) -> Run:
    """Join the runs of several tasks into one, in which each record names its `part`."""
    if len(runs) == 1:
        return runs[0]
    parts = [
        run.records.assign(id=run.task + "/" + run.records["id"], part=run.task) for run in runs
    ]
    if any("stretch" in part for part in parts):  # The others have no item beyond their training.
        parts = [part if "stretch" in part else part.assign(stretch=1.0) for part in parts]
    return replace(runs[0], task=name, records=pd.concat(parts, join="inner", ignore_index=True))


def _examples_of(
    task: Task, split: str, tested: set[str], material: Material
) -> Iterator[_TrainingExample]:
    if isinstance(task, HiddenNumerals) and split != "longer":
        for text in sorted(task.texts(split), key=digest_text):
            yield _TrainingExample("", text, is_exact=False)
    elif isinstance(task, WrittenTask):
        first = task.questions("generate")[0]
        for item in _items_of(task, split, material):
            if item.text not in tested:
                prompt = Prompt(item.text, first.instruction, template=first.template).as_lines()
                space = "" if prompt.endswith("=") else " "
                continuation = f"{space}{item.working or item.answer}"
                yield _TrainingExample(prompt, continuation, is_exact=not item.working)


def _items_of(task: WrittenTask, split: str, material: Material) -> Iterator[Item]:
    if isinstance(task, Drill):
        return task.longer_validation() if split == "longer" else task.held_out(split)
    if split == "train":
        return task.held_out(split)
    if (longest := longest_trained(task, material.examples)) is None:
        return iter(()) if split == "longer" else task.held_out(split)
    # A user's split may never end, and need hold no longer item.
    items = islice(task.held_out("validation"), _LOOKED_AT * material.validation)
    return (x for x in items if (x.details.get("digits", 0) > longest) == (split == "longer"))
