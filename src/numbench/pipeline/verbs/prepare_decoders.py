"""The `decoder_task` stages: a task's examples, its model's start, and a plan for each method."""

from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from numbench.config.decoders import Decoders
from numbench.decoders.common.registry import check_method, find_loss
from numbench.decoders.starts import require_suited, write_start
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.examples import summarise_examples
from numbench.io.files import atomic_folder, write_json
from numbench.pipeline.decoder_planning import files_of_task, make_plan
from numbench.pipeline.decoder_plans import fingerprint
from numbench.pipeline.inputs import Inputs
from numbench.tasks.hidden_numerals import HiddenNumerals
from numbench.tasks.task import Task
from numbench.tasks.teaching import lessons_table, open_material


def run(inputs: Inputs, task: str) -> None:
    section, key = inputs.settings(Decoders, "decoders"), f"{paths.PARAMS}: decoders.tasks.{task}"
    material = section.material_of(task)
    sources = {path: fingerprint(inputs, path) for path in files_of_task(section, task)[1]}
    tests = open_material(material)
    lessons = lessons_table(material, tests, key)
    taught = lessons.filter([split == "train" for split in lessons["split"].to_pylist()])
    texts = (text for column in ("prompt", "gold") for text in taught[column].to_pylist())
    has_gaps = any(isinstance(tasks[0], HiddenNumerals) for tasks in tests.values())
    with atomic_folder(paths.decoder_task(task)) as folder:
        write_start(section.model_of(task), texts, folder / "start", f"{key}.model")
        for method in section.methods_on(task):
            _check(section, method, folder / "start", has_gaps, key)
        pq.write_table(lessons, folder / "examples.parquet", compression="zstd")
        write_json(folder / "tests.json", {"material": material.model_dump(), "sources": sources})
        for method in section.methods:
            plan = make_plan(inputs, section, task, method, inputs.parameter("seeds"))
            write_json(folder / "plans" / f"{method}.json", plan)
        about = summarise_examples(folder / "examples.parquet")
    about["tests"] = {name: _describe(tasks) for name, tasks in tests.items()}
    write_json(paths.corpus_record("decoders", task), about)


def _describe(tasks: list[Task]) -> dict[str, Any]:
    return {
        "note": "; ".join(dict.fromkeys(filter(None, (task.note for task in tasks)))),
        "grading": tasks[0].grading.name,
        "n_available": sum(task.n_available for task in tasks),
    }


def _check(section: Decoders, method: str, start: Path, has_gaps: bool, key: str) -> None:
    parts = section.parts_of(method)
    encoding = check_method(method, parts)
    require_suited(start, find_loss(parts["loss"]), encoding, method, key)
    if has_gaps and not encoding.is_as_written:
        raise UserError(
            f"{key}: a corpus is tested by ranking numerals as they are written, which {method} "
            "cannot do. Give this task `methods` with the encodings digits or subwords."
        )
