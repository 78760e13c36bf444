"""Write a generated or redrawn task as JSON Lines, to train on or to ask with another tool."""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.outputs import check_output, guarded_output
from numbench.tasks.item import Item
from numbench.tasks.problems.variants import variants_of
from numbench.tasks.problems.word_problems import WordProblems
from numbench.tasks.registry import (
    PROBLEM_SETS,
    expand_names,
    open_tasks,
    original_of,
    require_task,
)
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import WrittenTask

Row = dict[str, object]  # An item's `details` add keys of their own.
_USUAL_SIZE = 200  # Of one draw of a generated task.


def is_drawn_task(name: str) -> bool:
    """Tell whether a name is meant for generated tasks or variants, and for no user's corpus."""
    family = name.partition("/")[0]
    is_model = (Path(name) / "numbench.json").is_file()
    if is_model or (family and paths.prepared(family).exists()):
        return False
    return bool(original_of(name)) or family in ("skills", "drills", *PROBLEM_SETS)


def export_task(
    name: str, output: Path | None, split: str, seed: int, draws: int, limit: int | None
) -> None:
    """Write `draws` draws of a task, with seeds from `seed` on, to a file or standard output."""
    if name in PROBLEM_SETS:
        raise UserError(f"{name} is published as it is. Export {' or '.join(variants_of(name))}.")
    for each in expand_names([name]):
        require_task(each, "export")
    inputs = [original_of(name) or name]
    if output:
        if output.suffix.lower() != ".jsonl":
            raise UserError(f"--output: {output} must end in .jsonl.")
        check_output(output, inputs)
    opened = open_tasks([name], TaskOptions(limit=limit, shots=0), ["generate"]).values()
    tasks = [x for x in opened if isinstance(x, WrittenTask) and (x.original or x.is_generated)]
    if split != "test":
        tasks = [x.on_split(split) if isinstance(x, WordProblems) else x for x in tasks]
    seeds = tqdm(range(seed, seed + draws), name, delay=3, leave=False)
    rows = (row for each in seeds for task in tasks for row in _rows(task, split, each))
    if output:
        with guarded_output(output, inputs) as draft, draft.open("w", encoding="utf-8") as stream:
            written, repeats = _write_distinct(rows, stream)
    else:
        written, repeats = _write_distinct(rows, sys.stdout)
    counted = "1 question" if written == 1 else f"{written:,} questions"
    told = [f"Wrote {counted} to {output}." if output else f"Wrote {counted}."]
    if repeats:
        told.append(f"{repeats:,} more repeated an earlier one, and were left out.")
    if split == "test":
        told.append("This is the test split: a model that is trained on it cannot be scored.")
    say(" ".join(told))


def _rows(task: WrittenTask, split: str, seed: int) -> Iterator[Row]:
    """Yield the rows of one draw. Those of the test split and seed 0 are what `eval` asks."""
    task = task.varied(seed=seed)
    items: Iterable[Item]
    if task.is_generated:
        size = task.options.limit or task.size or (None if split == "test" else _USUAL_SIZE)
        items = islice(task.items(split), size)
    else:
        items = task.asked
    for place, item in enumerate(items):
        row: Row = {"id": f"{task.name}/{item.id or f'{split}-{place}'}/{seed}"}
        if item.id:
            row["group"] = item.group or item.id
        if item.context:
            row["context"] = item.context
        row |= {"question": item.question, "answer": item.written or str(item.answer)}
        if item.wanted != "number":
            row["wanted"] = item.wanted
        yield {**row, **item.details, "task": task.name, "seed": seed}


def _write_distinct(rows: Iterable[Row], stream: TextIO) -> tuple[int, int]:
    """Write each row whose text is new. Return how many were written, and how many were not."""
    seen, repeats = set[str](), 0
    for row in rows:
        if (key := digest_text(row.get("context"), row["question"])) in seen:
            repeats += 1
        else:
            seen.add(key)
            stream.write(json.dumps(row) + "\n")
    return len(seen), repeats
