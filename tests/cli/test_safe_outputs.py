"""No output gives away an answer, replaces a user's file, or holds an escape code."""

import json
import random
import string
from pathlib import Path

import pytest
from helpers.support import editing_params, ready_to_train, run_stage, write_csv

DRAW = random.Random(0)


WORDS = ["".join(DRAW.choices(string.ascii_lowercase, k=7)) for _ in range(3000)]


def words(draw, count, known=WORDS):
    return " ".join(draw.choices(known, k=count))


@pytest.fixture
def exportable(here, encoder):
    """Each story has three numerals, and is told twice."""
    ready_to_train(here, encoder)
    draw = random.Random(4)
    stories = [f"{at} {words(draw, 20)} 7 or 8" for at in range(60)]
    write_csv("own.csv", [("text",), *((f"{x} {end}",) for x in stories for end in "yz")])
    with editing_params() as params:
        params["files"] = {"own": {"path": "own.csv"}}
        params["prediction"]["corpora"] = {"own": {}}
    run_stage("prepare", "file", "own")
    run_stage("mask", "numerals", "own")


def test_no_exported_row_shows_anothers_answer(exportable, numbench):
    def stories(*options):
        lines = numbench("export", "own", *options).out.splitlines()
        return [json.loads(line)["text"].split()[1] for line in lines]

    every = stories("--every-numeral")
    assert sorted(stories()) == sorted(set(every)) and len(every) == 6 * len(set(every))


def test_export_and_stats_replace_only_what_they_wrote(exportable, numbench):
    Path("photo.png").write_text("mine")
    Path("notes.csv").write_text("mine")
    before = {file: file.read_bytes() for file in map(Path, ["own.csv", "notes.csv", "photo.png"])}
    assert numbench("export", "own", "-o", "own.csv").refuses("is an input")
    assert numbench("export", "own", "-o", "notes.csv").refuses("did not write")
    assert numbench("stats", "own.csv", "--plot", "photo.png").refuses("did not write")
    assert {file: file.read_bytes() for file in before} == before
    for limit in (2, 3):
        assert numbench("export", "own", "-o", "out.jsonl", "--limit", limit).status == 0
        assert Path("out.jsonl").read_text().count("\n") == limit


def test_escape_codes_reach_no_terminal(here, numbench):
    label = "\x1b]0;title\x07\x9b2Jspam"
    rows = [
        {"text": f"Win {at} now", "label": [label, label + ".", "ham"][at % 3]} for at in range(9)
    ]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, rows)))
    shown, refused = numbench("stats", "t.jsonl"), numbench("stats", "\x1b[2J.csv")
    assert "\\x1b]0;title\\x07\\x9b2Jspam" in shown.out and "\\x1b]0;title" in shown.err
    assert refused.refuses("\\x1b[2J.csv")
    assert not set(shown.out + shown.err + refused.err) & set("\x1b\x07\x9b")
