"""Tasks of every kind through the one runner: by `eval`, in the pipeline, and in an audit."""

import json
import re
import sys
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest
from helpers.chat_server import completion
from helpers.small_models import make_causal, make_t5
from helpers.support import ROOT, call, editing_params, load, write_csv

from numbench.io.runs import read_runs
from numbench.studies.registry import load_workspace
from numbench.tasks.opening import PUBLISHED

MODELS = """
import os, re
from pathlib import Path

def numbers(prompt):
    return list(map(int, re.findall("[0-9]+", prompt.question)))

class Right:
    def generate(self, prompts):
        return [f"It is {12 * numbers(prompt)[0]}." for prompt in prompts]

class First:
    def generate(self, prompts):
        return [str(numbers(prompt)[0]) for prompt in prompts]

class Rude:
    def generate(self, prompts):
        return [chr(27) + "[2J It is **77777**"] * len(prompts)

class Echo:
    def generate(self, prompts):
        return [prompt.question for prompt in prompts]

class Quits:
    def generate(self, prompts):
        raise SystemExit(0)

def by_size(texts):
    log = Path("asked.txt")
    if log.exists() and log.stat().st_size > int(os.environ.get("DIES_AFTER", 10**9)):
        raise KeyboardInterrupt
    with log.open("a") as stream:
        stream.write("x" * len(texts))
    digits = os.environ.get("DIGITS", "4")
    return ["dear" if re.search("[0-9]{%s}" % digits, text) else "cheap" for text in texts]
"""


@pytest.fixture
def own(here, monkeypatch):
    """The task of the docs, and models whose answers are known."""
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/tasks.md").read_text(), re.DOTALL
    )
    assert len(example.splitlines()) <= 20
    for name, code in (("dozens", example), ("known", MODELS)):
        monkeypatch.delitem(sys.modules, name, raising=False)
        Path(f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(here)


@pytest.fixture
def prices(own):
    rows = [(f"It costs {7 * x * x}", "dear" if 7 * x * x > 999 else "cheap") for x in range(60)]
    return write_csv("prices.csv", [("text", "label"), *rows])


def transcript(file):
    return list(map(json.loads, Path(file).read_text().splitlines()))


def test_a_users_own_task_runs_from_the_docs(own, numbench):
    found = numbench("eval", "known:Right", "--on", "dozens:Dozens", "-o", "out", "--json").json
    assert (found["dozens:Dozens"]["n"], found["dozens:Dozens"]["exact"]) == (200, 100)
    rows = transcript("out/dozens_Dozens.jsonl")
    assert all(row["read"] == row["answer"] and row["correct"] is True for row in rows)
    assert all(row["prompt"].count("Question:") == 6 for row in rows)
    assert all(row["prompt"].count(row["question"]) == 1 for row in rows)
    numbench("eval", "known:First", "--on", "dozens:Dozens", "-o", "other")
    files = [f"{folder}/dozens_Dozens.parquet" for folder in ("out", "other")]
    (record,) = numbench("compare", *files, "--json").json
    assert (record["metric"], record["effect"], record["verdict"]) == ("exact", -100, "worse")
    (run,) = read_runs([Path(files[0])])
    assert (run.task, run.grading) == ("dozens:Dozens", "written")


@pytest.mark.parametrize("make", [make_causal, make_t5])
def test_a_local_model_writes_its_answers(make, here, numbench):
    command = "eval", make(here / "model"), "--on", "skills/larger", "--limit", 3, "--shots", 0
    found = numbench(*command, "-o", "out", "--json").json["skills/larger"]
    assert (found["n"], found["request"], found["style"]) == (3, "generate", "plain")
    assert all(row["prompt"].endswith("\nAnswer:") for row in transcript(found["transcript"]))
    assert numbench(*command, "--style", "chat").refuses("only in plain")


def test_a_served_model_gets_the_solved_examples_as_turns(served, here, numbench):
    def larger(request):
        found = re.findall(r"-?[0-9][0-9./]*", request["messages"][-1]["content"])
        return completion(max(found, key=Fraction))

    served.reply = larger
    command = "eval", "chat", "--url", served.url, "--on", "skills/larger", "--limit", 3
    assert numbench(*command, "--json").json["skills/larger"]["exact"] == 100
    roles = [turn["role"] for turn in served.requests[0]["messages"]]
    assert roles == ["user", "assistant"] * 5 + ["user"]


def test_eval_shows_what_went_wrong_and_compare_pairs_two_folders(own, numbench):
    asked = "--on", "skills/add", "--on", "skills/larger", "--limit", 16
    shown = numbench("eval", "known:Rude", *asked, "-o", "rude").out
    assert "most replies are the same" in shown and "\\x1b[2J" in shown and "\x1b" not in shown
    assert "by the number of digits" in shown and Path("rude/skills.png").stat().st_size
    assert "echoes of the prompt" in numbench("eval", "known:Echo", *asked, "-o", "echo").out
    records = numbench("compare", "rude", "echo", "--json").json
    assert {x["cell"]: x["effect"] for x in records} == {
        "skills/add": 0,
        "skills/larger": 0,
        "all": 0,
    }
    assert "Mean of exact over the 2 tasks: 0.0 [0.0, " in shown
    assert numbench("compare", "rude", "echo/skills_add.parquet").refuses("two of a kind")
    Path("rude/skills.png").write_text("mine")
    assert numbench("eval", "known:Rude", *asked, "-o", "rude").refuses("would be replaced")


def test_a_users_prompt_is_the_same_for_a_local_and_a_served_model(served, own, numbench):
    Path("mine.txt").write_text("\ufeffQ: {question}\r\nIn \\boxed{}:\r\n", "utf-8", newline="")
    asked = "--on", "skills/add", "--limit", 1, "--shots", 1, "--prompt", "mine.txt", "--json"
    (row,) = transcript(numbench("eval", "known:First", *asked).json["skills/add"]["transcript"])
    served.reply = lambda request: completion("1")
    numbench("eval", "chat", "--url", served.url, *asked)
    solved, answer, question = (turn["content"] for turn in served.requests[0]["messages"])
    assert question == f"Q: {row['question']}\nIn \\boxed{{}}:"
    assert row["prompt"] == f"{solved} {answer}\n\n{question}"
    Path("mine.txt").write_text("Q: {q}")
    assert numbench("eval", "known:First", *asked).refuses("has no {question}")


def test_a_model_that_cannot_answer_is_told_what_it_can_do(prices, numbench, encoder):
    for arguments, words in (
        ((encoder, "--on", "skills/larger"), "can only rank numerals for a gap"),
        (("known:by_size", "--on", "skills/larger"), "numbench audit"),
        (("known:Right", "--on", "known:Right"), "WrittenTask"),
        (("known:Quits", "--on", "skills/larger"), "failed with SystemExit"),
        (("known:Right", "--on", "skills/larger", "--limit", 100_002), "100,000"),
    ):
        assert numbench("eval", *arguments).refuses(words)
    assert numbench("audit", "known:Right", prices).refuses("is a language model", "--prompt")


def test_a_classifier_is_scored_on_a_files_labels(prices, numbench, monkeypatch):
    monkeypatch.setenv("DIGITS", "3")  # The prices from 112 to 847 are called dear.
    found = numbench("eval", "known:by_size", "--on", prices, "--json").json["prices.csv"]
    assert (found["n"], found["accuracy"]) == (60, pytest.approx(100 * 52 / 60))
    assert found["baselines"]["majority"]["accuracy"] == 80


def test_a_built_in_task_is_the_root_profiles_corpus():
    corpora = load_workspace(ROOT).params.corpora
    assert {name: corpora[name] for name in PUBLISHED} == PUBLISHED


@pytest.mark.parametrize("digits_then", ["4", "2"])
def test_a_stopped_audit_goes_on_unless_the_model_has_changed(
    prices, numbench, monkeypatch, digits_then
):
    command = "audit", "known:by_size", prices, "--batch-size", 50, "--json"
    whole, log = numbench(*command).json, Path("asked.txt")
    log.unlink()
    with monkeypatch.context() as earlier:
        earlier.setenv("DIES_AFTER", "300")
        earlier.setenv("DIGITS", digits_then)
        assert numbench(*command).status == 130
    done = log.stat().st_size
    log.unlink()
    resumed = numbench(*command)
    assert resumed.json == whole
    if digits_then == "4":
        assert "reused" in resumed.err and log.stat().st_size <= whole["n_classified"] - done + 160
    else:
        assert "starting again" in resumed.err


@pytest.mark.slow
def test_the_pipeline_asks_each_model_each_task(own, numbench):
    numbench("init", ".", "--profile", "demo")
    with editing_params() as params:
        params |= {"corpora": {}, "encoders": {}, "decoders": {}}
        for study in ("prediction", "masking", "extrapolation"):
            params[study] |= {"corpora": {}, "encoders": [], "encodings": {}}
        params["masking"]["transfers"] = {}
        params["prediction"].pop("further", None)
        models = {
            name.lower(): {"model": f"known:{name}", "limit": 40} for name in ("First", "Right")
        }
        models["first"]["prompt"] = "prompt.txt"
        tasks = ["skills/larger", "skills/add", "dozens:Dozens"]
        params["evaluation"] = {"tasks": tasks, "models": models}
    Path("prompt.txt").write_text("Solve: {question}")
    assert "name it under `files`" in call("dvc", "repro", "validate", check=False).stderr
    with editing_params() as params:
        params["evaluation"]["files"] = {"task": "dozens.py", "models": "known.py"}
    refusal = call("dvc", "repro", "validate", check=False).stderr
    assert "prompt.txt" in refusal and "name it under `files`" in refusal
    with editing_params() as params:
        params["evaluation"]["files"]["prompt"] = "prompt.txt"
    call("dvc", "repro")
    right, first = (load(f"metrics/evaluation/dozens_Dozens/{x}.json") for x in ("right", "first"))
    assert (right["exact"], right["rank_worst"], first["exact"], first["rank_best"]) == (
        100,
        1,
        0,
        2,
    )
    alone = numbench("eval", "known:First", "--on", "skills/larger", "--limit", 40, "--json").json
    stored = load("metrics/evaluation/skills/larger/first.json")
    assert stored["exact"] == alone["skills/larger"]["exact"]
    table = pd.read_csv("tables/evaluation.csv").query("task == 'dozens:Dozens'")
    assert table["model"].tolist() == ["known:Right", "known:First"]
    assert "known:Right" in Path("report.html").read_text()
    (record,) = numbench("compare", "dozens_Dozens/first", "dozens_Dozens/right", "--json").json
    assert record["verdict"] == "better"
    assert transcript("data/transcripts/first/skills/add.jsonl")[0]["prompt"].startswith("Solve: ")
    board = pd.read_csv("tables/skills.csv").set_index("model")
    assert board.loc["known:First", "mean"] == pytest.approx(stored["exact"] / 2)
    assert board.loc["known:First", "rank"] == 1 and board.loc["chance", "larger"] == 50
    assert Path("plots/png/skills.png").is_file()
