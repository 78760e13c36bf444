"""The `decoder_task` stages: a task's examples and questions, its model's start, and its plans."""

from pathlib import Path

import pyarrow.parquet as pq

from numbench.decoders.common.registry import check_method, find_loss, option_choices
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.examples import summarise_examples
from numbench.io.files import atomic_folder, write_json
from numbench.io.records import TestRecord
from numbench.steps.grading_stage import write_task_fingerprints
from numbench.steps.inputs import Inputs
from numbench.studies.decoders.asking import list_questions
from numbench.studies.decoders.material import open_material, training_examples
from numbench.studies.decoders.params import Decoders
from numbench.studies.decoders.paths import decoder_task
from numbench.studies.decoders.planning import files_of_task, make_plan
from numbench.studies.decoders.plans import fingerprint
from numbench.studies.decoders.starts import require_suited, write_start
from numbench.studies.decoders.trials import count_trials
from numbench.tasks.hidden_numerals import HiddenNumerals
from numbench.tasks.task import Task


def run(inputs: Inputs, task: str) -> None:
    section, key = inputs.settings(Decoders, "decoders"), f"{paths.PARAMS}: decoders.tasks.{task}"
    material = section.material_of(task)
    sources = {path: fingerprint(inputs, path) for path in files_of_task(section, task)[1]}
    tests = open_material(material)
    examples = training_examples(material, tests, key)
    trained_on = examples.filter([split == "train" for split in examples["split"].to_pylist()])
    texts = (text for column in ("prompt", "gold") for text in trained_on[column].to_pylist())
    has_gaps = any(isinstance(tasks[0], HiddenNumerals) for tasks in tests.values())
    with atomic_folder(decoder_task(task)) as folder:
        write_start(section.model_of(task), texts, folder / "start", f"{key}.model")
        for method in section.methods_on(task):
            _check(section, method, folder / "start", has_gaps, key)
        pq.write_table(examples, folder / "examples.parquet", compression="zstd")
        write_json(folder / "tests.json", {"material": material.model_dump(), "sources": sources})
        write_json(folder / "questions.json", list_questions(task, material, tests))
        write_task_fingerprints(folder / "task_code", [*material.train, *material.tests])
        for method in section.methods:
            plan = make_plan(inputs, section, task, method, inputs.parameter("seeds"))
            write_json(folder / "plans" / f"{method}.json", plan)
        about = summarise_examples(folder / "examples.parquet")
    described = {name: _describe(tasks) for name, tasks in tests.items()}
    record = {
        **about,
        "distinct_examples": trained_on.group_by(["prompt", "gold"]).aggregate([]).num_rows,
        "trials": count_trials(section, task),
        "tests": described,
    }
    write_json(paths.corpus_record("decoders", task), record)


def _describe(tasks: list[Task]) -> TestRecord:
    return {
        "note": "; ".join(dict.fromkeys(filter(None, (task.note for task in tasks)))),
        "generated": all(task.is_generated for task in tasks),
        "grading": tasks[0].grading.name,
        "n_available": sum(task.n_available for task in tasks),
    }


def _check(section: Decoders, method: str, start: Path, has_gaps: bool, key: str) -> None:
    """Refuse a method that does not suit the task's model, or cannot take its tests."""
    parts, pair = option_choices(method, section.parts_of(method))[0], section.pair_of(method)
    encoding = check_method(method, parts, pair)
    require_suited(start, find_loss(parts["loss"]), encoding, "_".join(pair), key)
    if has_gaps and not encoding.is_as_written:
        raise UserError(
            f"{key}: a corpus is tested by ranking numerals as they are written, which {method} "
            "cannot do. Give this task `methods` with the encodings digits or subwords."
        )
