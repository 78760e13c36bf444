"""`numbench compare` as a gate over the folders of `eval`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers.support import write_csv

from numbench.io.files import write_json
from numbench.io.runs import Run, write_run

GATE = "--fail-on-regression"


def write_records(folder, misses, tasks=range(11), rows=100):
    """Each task has `rows` questions, of which those at `misses` are answered wrongly."""
    correct = ~np.isin(np.arange(rows), misses)
    for task in tasks:
        ids = [f"{task}-{at}" for at in range(rows)]
        graded = {"correct": correct, "digits_right": 1.0 * correct, "relative_error": 0.0}
        replies = {"gold": "1", "read": np.where(correct, "1", "2"), "cut_short": False}
        records = pd.DataFrame({"id": ids, "group": ids, "echoed": False} | graded | replies)
        write_run(Path(folder, f"{task}.parquet"), Run(f"task{task}", "written", records))


def test_a_small_fall_on_every_task_fails_the_gate(here, numbench):
    write_records("a", range(10))
    write_records("b", range(5, 20))
    *tasks, pooled = numbench("compare", "a", "b", "--json").json
    assert [row["verdict"] for row in tasks] == ["noise"] * 11
    expected = {"cell": "all", "metric": "exact", "a": 90, "b": 85, "verdict": "worse"}
    assert pooled.items() >= expected.items() and -8 < pooled["low"] < pooled["high"] < -2
    gate = numbench("compare", "a", "b", GATE)
    assert gate.status == 1 and "B is worse on all (exact)" in gate.err


def test_equal_models_are_level_over_all_and_pass(here, numbench):
    write_records("a", range(10), range(3))
    named = "--metric", "exact", "--metric", "digits_right"
    rows = numbench("compare", "a", "a", GATE, "--json", *named).json
    assert [(row["cell"], row["metric"], row["verdict"]) for row in rows[-3:]] == [
        ("task2", "digits_right", "noise"),
        ("all", "exact", "level"),
        ("all", "digits_right", "level"),
    ]


@pytest.mark.parametrize(("sides", "lacking"), [(("whole", "part"), "B"), (("part", "whole"), "A")])
def test_a_side_that_lacks_a_task_does_not_pass(here, numbench, sides, lacking):
    write_records("whole", [], range(2))
    write_records("part", [], range(1))
    _, row = numbench("compare", *sides, "--json").json
    assert (row["cell"], row["verdict"], row["lacking"]) == ("task1", "missing", lacking)
    gate = numbench("compare", *sides, GATE)
    assert gate.status == 1 and f"{lacking} lacks task1" in gate.err and "not compared" in gate.out


def test_two_sides_that_different_readers_graded_are_named(here, numbench):
    for folder, version in (("old", "0.3.0"), ("new", "0.4.0")):
        write_records(folder, [], range(1))
        made = {"request": "generate", "versions": {"numbench": version}}
        write_json(Path(folder, "0.json"), made)
    assert "task0: the old reader graded one side" in numbench("compare", "old", "new").err
    assert not numbench("compare", "new", "new").err


def test_a_file_against_itself_has_a_width_and_is_said_to_be_of_one_seed(here, numbench):
    write_csv("same.csv", [("gold", "pred"), *((x, x) for x in range(40))])
    shown = numbench("compare", "same.csv", "same.csv").out
    assert "-8.81 to 8.81" in shown and "two models and not two methods" in shown
    (row,) = numbench("compare", "same.csv", "same.csv", "--json").json
    assert (row["seeds_a"], row["seeds_b"], row["compares"]) == (1, 1, "models")
