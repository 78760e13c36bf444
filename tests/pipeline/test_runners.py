"""`numbench run`: what it schedules, and what it says. test_dvc.py has real runs."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import pytest

from numbench.pipeline.runners.graph import with_followers
from numbench.pipeline.runners.local import _schedule, assign_gpus
from numbench.pipeline.runners.lock import workspace_lock
from numbench.pipeline.runners.logs import failure_message

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\n'


def test_dvc_is_asked_only_about_what_an_edit_can_have_changed():
    graph = {"validate": [], "a": ["validate"], "b": ["validate"], "score": ["a", "b"]}
    runner = Mock(seconds=dict.fromkeys(graph, 0))
    with ThreadPoolExecutor(1) as pool:
        stale = with_followers(graph, {"validate", "b"})
        failed, finished = _schedule(graph, stale, runner, pool, 1)
    assert [run.args[0] for run in runner.run.call_args_list] == ["validate", "b", "score"]
    assert not failed and set(finished) == set(graph)


def test_each_job_gets_its_own_gpus(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,5,6,7")
    assert assign_gpus(5, 1) == ["4", "5", "6", "7", "4"]
    assert assign_gpus(2, 2) == ["4,5", "6,7"]


@pytest.mark.parametrize(
    ("printed", "status", "expected"),
    [
        ("a note\nerror: t.csv is empty.\n", 2, "t.csv is empty."),
        (f"{TRACEBACK}ValueError: no\nshape\n", 1, "ValueError: no shape"),
        (f"{TRACEBACK}KeyError: 1\n\n{TRACEBACK}ChildFailedError:\n===\n", 1, "KeyError: 1"),
        ("[rank0]: error: no memory.\n", 1, "no memory."),
        ("my own last words\n", 1, "my own last words"),
        ("training: 4%\n", 137, "it was killed by signal 9."),
    ],
)
def test_a_failed_stage_is_quoted_and_not_dvc(printed, status, expected):
    closing = f"ERROR: failed to reproduce 'x': failed to run: sh x, exited with {status}\n"
    assert failure_message(f"Running stage 'x':\n> sh x\n{printed}{closing}").startswith(expected)


@pytest.mark.parametrize("command", ["run", "upgrade"])
def test_a_second_run_says_that_one_is_under_way(here, numbench, command):
    numbench("init", ".", "--profile", "demo")
    with workspace_lock():
        assert numbench(command).refuses("already under way")


def test_a_dry_run_lists_the_stages_of_a_workspace_that_has_never_run(here, numbench):
    numbench("init", ".", "--profile", "paper")
    listed = numbench("run", "--dry").out
    assert "train@ft-cel-bert-2: sh .numbench/stages/run.sh train numerals ft cel bert 2" in listed
    assert not Path("data").exists() and not Path("dvc.lock").exists()
