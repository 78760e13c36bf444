"""Replies are stored before they are read, so only a change in what is asked runs a model again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers.asking import ask_in_stages
from helpers.chat_server import completion, write_sums
from helpers.support import (
    ROOT,
    append,
    call,
    editing_params,
    load,
    ready_to_train,
    replace_in,
    run_stage,
    write_probes,
)

from numbench.backends.model import Model, hosted_elsewhere
from numbench.io.errors import UserError
from numbench.io.files import files_in
from numbench.steps import model_stage
from numbench.tasks.licences import is_at_hand, is_public
from numbench.tasks.prompt import Reply
from numbench.tasks.registry import TASKS, open_task
from numbench.tasks.skills.add import Add
from numbench.tasks.task import TaskOptions

SECRET = "Zanzibar"
MODEL = """
import re
from decimal import Decimal
from fractions import Fraction

def reply_to(prompt):
    numbers = re.findall("-?[0-9][0-9./]*", prompt.question.partition("?")[0])
    total = sum(map(Fraction if "/" in prompt.question else Decimal, numbers))
    return f"{prompt.question.split()[0]} it is: {total}"

class Adds:
    def __init__(self):
        with open("loaded.txt", "a") as log:
            log.write("x")

    def generate(self, prompts):
        return list(map(reply_to, prompts))
"""
WORSE_READER = """
_read_reply = read_reply

def read_reply(text, *arguments, **options):
    return [] if "it is" in text else _read_reply(text, *arguments, **options)
"""
QUESTIONS = "question,answer\n" + "".join(f"{SECRET} has {x} + 1?,{x + 1}\n" for x in range(2, 9))


def ask_only(tasks, **entry):
    """Leave one model, `m`, and its tasks in params.yaml."""
    Path("adds.py").write_text(MODEL)
    Path("mine.csv").write_text(QUESTIONS)
    if not Path("params.yaml").exists():
        shutil.copy(ROOT / "profiles/skills/params.yaml", "params.yaml")
    with editing_params() as params:
        params["evaluation"] = {
            "tasks": tasks,
            "models": {"m": {"model": "adds:Adds", "limit": 8} | entry},
            "files": {"model": "adds.py", "questions": "mine.csv"},
        }


def share_right(task):
    return pd.read_parquet(f"predictions/evaluation/m/{task}/m.seed0.parquet")["correct"].mean()


def times_loaded():
    return len(Path("loaded.txt").read_text())


def read_nothing(monkeypatch):
    monkeypatch.setattr("numbench.tasks.written.read_reply", lambda *_: [])


def what_git_keeps():
    return {file: file.read_bytes() for file in files_in(Path("predictions"))}


@pytest.mark.slow
def test_dvc_asks_again_only_when_the_questions_or_the_model_change(here, numbench):
    numbench("init", ".", "--profile", "skills")
    ask_only(["skills/add", "mine.csv"])
    code = Path(".numbench/src/numbench")
    call("dvc", "repro", "ask@m")
    assert (times_loaded(), share_right("skills/add"), share_right("mine_csv")) == (1, 1, 1)
    tracked = call("git", "ls-files", "--cached", "--others", "--exclude-standard").stdout.split()
    assert "predictions/replies/evaluation/m/replies.jsonl" in tracked
    assert [x for x in tracked if SECRET.encode() in Path(x).read_bytes()] == ["mine.csv"]
    assert not any(SECRET.encode() in x.read_bytes() for x in files_in(Path(".dvc")))

    append(code / "text/reader.py", WORSE_READER)
    append(code / "scoring/gradings/written.py", '\nLEGEND = "Reworded."\n')
    replace_in(code / "tasks/registry.py", "TASKS = {", 'TASKS = {"new": "skills.add:Add",')
    with editing_params() as params:
        params["evaluation"]["models"]["m"]["tolerance"] = 0.01
    call("dvc", "repro", "ask@m")
    assert (times_loaded(), share_right("skills/add"), share_right("mine_csv")) == (1, 0, 0)

    replace_in(code / "tasks/skills/add.py", "What is", "Work out")
    call("dvc", "repro", "ask@m")
    assert times_loaded() == 2
    replace_in("adds.py", "it is", "that is")
    call("dvc", "repro", "ask@m")
    assert times_loaded() == 3


def test_a_clone_grades_the_public_replies_and_keeps_the_other_records(here, monkeypatch, capsys):
    ask_only(["skills/add", "mine.csv"])
    ask_in_stages("tasks", "m")
    before = what_git_keeps()
    shutil.rmtree("data")
    run_stage("grade", "committed")
    assert what_git_keeps() == before
    read_nothing(monkeypatch)
    run_stage("grade", "committed")
    assert (share_right("skills/add"), share_right("mine_csv")) == (0, 1)
    run_stage("grade", "tasks", "m")
    assert "keep their earlier grades" in capsys.readouterr().err
    assert (times_loaded(), share_right("mine_csv")) == (1, 1)
    shutil.rmtree("predictions/evaluation")
    with pytest.raises(UserError, match="ask_replies@m"):
        run_stage("grade", "tasks", "m")


def test_records_without_replies_or_to_other_questions_are_left_alone(here, monkeypatch, capsys):
    ask_only(["skills/add"])
    ask_in_stages("tasks", "m")
    before = what_git_keeps()
    read_nothing(monkeypatch)
    monkeypatch.setattr(Add, "instruction", "Add them.")
    run_stage("grade", "committed")
    assert "other questions" in capsys.readouterr().err and what_git_keeps() == before
    with pytest.raises(UserError, match="changed after they were listed"):
        run_stage("predict", "tasks", "m")
    shutil.rmtree("predictions/replies")
    run_stage("grade", "committed")
    assert share_right("skills/add") == 1


@pytest.mark.parametrize(
    ("old", "new", "refusal"),
    [('"format_version": 1', '"format_version": 2', "newer"), ("{", "<", "damaged")],
)
def test_a_replies_file_that_cannot_be_read_is_refused(here, old, new, refusal):
    ask_only(["skills/add"])
    ask_in_stages("tasks", "m")
    replace_in("predictions/replies/evaluation/m/replies.jsonl", old, new)
    with pytest.raises(UserError, match=refusal):
        run_stage("grade", "tasks", "m")
    assert share_right("skills/add") == 1


def test_replies_to_a_users_own_prompt_stay_out_of_git(here, served):
    Path("prompt.txt").write_text(f"{SECRET}: {{question}}")
    served.reply = lambda request: completion(request["messages"][-1]["content"])
    ask_only(["skills/add"], model="llm", url=served.url, prompt="prompt.txt")
    ask_in_stages("tasks", "m")
    assert not any(SECRET.encode() in content for content in what_git_keeps().values())
    assert SECRET in files_in(Path("data/replies"))[0].read_text()


def with_two_styles(monkeypatch, finder):
    """Replace a `find_model`. The model is wrong in plain lines, and gives two numbers in chat."""

    def generate(prompts):
        for place, prompt in enumerate(prompts):
            number = int(prompt.question.split()[2]) if "+ 0?" in prompt.question else 0
            yield place, Reply(f"{number}, or {number + 1}" if prompt.style == "chat" else "-1")

    model = Model(
        hosted_elsewhere("causal", "two", None),
        {"generate": generate},
        load=lambda request: None,
        styles=lambda: ("plain", "chat"),
    )
    monkeypatch.setattr(finder, lambda *_, **__: model)


@pytest.mark.parametrize("is_in_the_pipeline", [True, False])
def test_a_reader_that_would_choose_another_style_says_so(
    here, monkeypatch, capsys, numbench, is_in_the_pipeline
):
    rows = [f"What is {x} + 0?,{x},{'test' if x % 2 else 'validation'}" for x in range(10, 30)]
    Path("sums.csv").write_text("\n".join(["question,answer,split", *rows]))
    for module in (
        model_stage.__name__,
        "numbench.backends.loading",
        "numbench.inference.evaluation",
    ):
        with_two_styles(monkeypatch, f"{module}.find_model")
    reader = "numbench.tasks.problems.word_problems.WordProblems.read"
    monkeypatch.setattr(reader, lambda _, reply, item: reply.text.split()[-1])
    if is_in_the_pipeline:
        ask_only(["sums.csv"], model="two")
        ask_in_stages("tasks", "m")
        assert load("predictions/evaluation/m/provenance.json")["sums_csv"]["style"] == "plain"
    else:
        found = numbench("eval", "two", "--on", "sums.csv", "-o", "out", "--json").json
        assert found["sums.csv"]["style"] == "plain"
    assert "warning" not in capsys.readouterr().err
    monkeypatch.setattr(reader, lambda _, reply, item: reply.text.split(",")[0])
    if is_in_the_pipeline:
        run_stage("grade", "tasks", "m")
        said = capsys.readouterr().err
    else:
        said = numbench("score", "out").err
    assert "now score 0 in plain and 100 in chat, which would choose chat" in said


def test_on_a_corpus_the_licence_decides_where_replies_go(here, encoder, served, monkeypatch):
    ready_to_train(here, encoder)
    with editing_params() as params:
        params["prediction"]["models"] = {"llm": {"model": "x", "url": served.url, "limit": 9}}
        params["prediction"]["probes"] = {"numersense": {}}
    write_probes()
    run_stage("mask", "probes", "numersense", "probes.yaml")
    served.reply = lambda _: completion(f"{SECRET} says four, or 4")
    for corpus, is_in_git in (("animals", False), ("numersense", True)):
        ask_in_stages("model", corpus, "llm")
        stored = Path("predictions/replies/prediction", corpus, "llm/replies.jsonl").read_text()
        assert (SECRET in stored) == is_in_git
    sent = len(served.requests)
    monkeypatch.setattr("numbench.tasks.gap_prompt.read_guesses", lambda *_: [77.0])
    run_stage("grade", "committed")
    files = [
        f"predictions/prediction/{x}/model-llm/llm.seed0.parquet" for x in ("animals", "numersense")
    ]
    assert [set(pd.read_parquet(file)["pred_1"]) for file in files] == [{4}, {77}]
    run_stage("grade", "model", "animals", "llm")
    assert set(pd.read_parquet(files[0])["pred_1"]) == {77} and len(served.requests) == sent


def test_only_generated_and_openly_licensed_tasks_are_public(here):
    write_sums("facts")  # A file with the name of a generated corpus.
    private = [x for x in [*TASKS, "svamp/words", "facts", "a.csv", "a:B"] if not is_public(x)]
    assert private == ["wp", "sp", "ft", "at", "facts", "a.csv", "a:B"]
    assert is_at_hand("skills/add") and not is_at_hand("svamp/words")


@pytest.mark.parametrize("name", [x for x in TASKS if x.startswith(("skills/", "drills/"))])
def test_each_generated_task_opens_by_its_name(name):
    task = open_task(name, TaskOptions(limit=1))
    assert json.dumps(task.examples.to_pylist()) and task.name == name
