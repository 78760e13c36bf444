"""`numbench score FOLDER` grades again what `eval` wrote, with nothing but that folder."""

import json
import shutil
import sys
import threading
import zlib
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from helpers.chat_server import completion, prompt_of, write_sums
from helpers.support import animal_rows, load, replace_in, write_csv

from numbench.io.files import files_in, write_json

OWN_TASKS = """
from numbench.tasks import Item, WrittenTask

class Twice(WrittenTask):
    def items(self, split):
        for number in {"train": [1, 2], "validation": [3], "test": [4, 5, 6]}[split]:
            yield Item(f"Twice {number}?", 2 * number)

class Lenient(Twice):
    def is_correct(self, read, item):
        return True
"""


def answers_variously(request):
    """Right, wrong, an echo of a solved example, cut short or refused, by a hash of the prompt."""
    question, solved = prompt_of(request), request["messages"][1:2]
    replies = [
        completion("The answer is 4"),
        completion(question),
        completion(solved[0]["content"] if solved else "2,5"),
        completion("It is 12", "repetition"),
        completion("", "content_filter"),
    ]
    return replies[zlib.crc32(question.encode()) % len(replies)]


@pytest.fixture
def evaluate(here, served, numbench, monkeypatch):
    # Every request takes a second, so that two runs print the same.
    clock = SimpleNamespace(monotonic=lambda: next(vars(thread).setdefault("ticks", count())))
    thread = threading.local()
    monkeypatch.setattr("numbench.backends.served.client.time", clock)
    served.reply = answers_variously

    def run(*tasks, flags=()):
        named = [word for task in tasks for word in ("--on", task)]
        common = "--url", served.url, "--limit", 20, "-o", "out"
        return numbench("eval", "llm", *named, *common, *flags)

    return run


def contents():
    return {file.name: file.read_bytes() for file in files_in(Path("out"))}


def test_it_prints_what_eval_did_and_changes_nothing(evaluate, numbench, served):
    write_csv("animals.csv", [("text",), *((text,) for text, _ in animal_rows(30))])
    rows = [(f"Add {x} and {x + 3}.", 2 * x + 3, f"{x}+{x + 3}") for x in range(11, 41)]
    write_csv("sums.csv", [("question", "answer", "equation"), *rows])
    Path("de.csv").write_text("question;answer\nWas ist 1,25 mal 2?;2,5\nUnd 5,5 minus 3?;2,5\n")
    tasks = "skills/sort", "skills/larger", "drills/add", "sums.csv/all", "de.csv", "animals.csv"
    status, printed, said = evaluate(*tasks, flags=["--tolerance", 0.01])
    assert status == 0, said
    as_json = evaluate(*tasks, flags=["--tolerance", 0.01, "--json"]).out
    before, sent = contents(), len(served.requests)
    for file in Path().glob("*.csv"):
        file.unlink()
    assert "sums.csv/redrawn" in printed and "baseline: copy" in printed
    assert numbench("score", "out", "--table").out == printed
    assert numbench("score", "out").out == as_json
    assert contents() == before and len(served.requests) == sent


def test_another_reader_brings_every_file_up_to_date(evaluate, numbench, served, monkeypatch):
    served.reply = lambda _: completion("1")
    with monkeypatch.context() as earlier:
        earlier.setattr("numbench.tasks.written.read_reply", lambda *_: [])
        assert evaluate("skills/digit", flags=["--json"]).json["skills/digit"]["exact"] == 0
    before = contents()
    scored, after = numbench("score", "out", "--json").json, contents()
    assert scored == evaluate("skills/digit", flags=["--json"]).json
    assert scored["skills/digit"]["exact"] > 0
    for name in ("skills_digit.parquet", "skills_digit.jsonl", "skills.png"):
        assert before[name] != after[name] == contents()[name]


def test_a_folder_of_an_earlier_release_has_only_its_transcripts(evaluate, numbench):
    write_sums("sums.csv")
    found = evaluate("skills/add", "sums.csv", flags=["--json"]).json
    records = pd.read_parquet("out/skills_add.parquet")
    for facts in Path("out").glob("*.facts"):
        facts.unlink()
    about = load("out/skills_add.json")
    write_json(Path("out/skills_add.json"), about | {"versions": {"numbench": "0.3.0"}})
    assert numbench("score", "out", "--json").json == found
    assert pd.read_parquet("out/skills_add.parquet").equals(records) and records["echoed"].any()
    assert load("out/skills_add.json")["versions"]["numbench"] == about["versions"]["numbench"]


def test_a_task_with_its_own_grading_keeps_its_grades(evaluate, numbench, monkeypatch, here):
    Path("twice.py").write_text(OWN_TASKS)
    monkeypatch.delitem(sys.modules, "twice", raising=False)
    monkeypatch.syspath_prepend(here)
    found = evaluate("twice:Twice", "twice:Lenient", flags=["--json"]).json
    scored = numbench("score", "out", "--json")
    assert scored.json == found
    assert "twice:Lenient keeps its earlier grades" in scored.err and "Twice" not in scored.err


def test_what_cannot_be_graded_safely_is_refused(evaluate, numbench, monkeypatch):
    evaluate("skills/digit", "skills/add")
    assert numbench("score", "out", "--tolerance", 0.1).refuses("--tolerance is for a file")
    shutil.copytree("out", "whole")
    monkeypatch.setattr("numbench.tasks.written.read_reply", lambda *_: [])
    transcript = Path("out/skills_add.jsonl")
    first, *others = transcript.read_text().splitlines()
    for lines in (others, ["{", *others], [json.dumps(json.loads(first) | {"reply": 4}), *others]):
        transcript.write_text("\n".join(lines))
        before = contents()
        assert numbench("score", "out").refuses("skills_add.jsonl") and contents() == before
    shutil.copytree("whole", "out", dirs_exist_ok=True)
    Path("out/skills.png").write_text("mine")
    before = contents()
    assert numbench("score", "out").refuses("would be replaced") and contents() == before
    replace_in("out/skills_add.facts", '"format_version": 1', '"format_version": 2')
    assert numbench("score", "out").refuses("newer numbench")
