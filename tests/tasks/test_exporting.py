"""`numbench export` of generated and redrawn tasks."""

import json
import re
from pathlib import Path

import pytest
from helpers.support import write_csv

from numbench.tasks.registry import open_task
from numbench.tasks.task import TaskOptions


@pytest.fixture
def export(here, numbench):
    def rows(*arguments):
        status, printed, said = numbench("export", *arguments)
        assert status == 0, said
        return list(map(json.loads, printed.splitlines()))

    return rows


def questions(rows):
    return [row["question"] for row in rows]


@pytest.mark.parametrize("name", ["skills/add", "drills/multiply"])
def test_seed_0_is_what_eval_asks_and_training_draws_hold_none_of_it(export, name):
    asked = [item.question for item in open_task(name, TaskOptions()).asked]
    assert questions(export(name)) == list(dict.fromkeys(asked))
    train = export(name, "--split", "train", "--seed", 5, "--draws", 3, "--limit", 50)
    assert len(train) == len({*questions(train)} - {*asked}) > 120
    assert {row["seed"] for row in train} == {5, 6, 7}
    alone = export(name, "--split", "train", "--seed", 7, "--limit", 50)
    assert all(row in alone for row in train if row["seed"] == 7)


def test_a_family_stands_for_its_members_unless_a_corpus_has_its_name(export, numbench):
    assert len({row["task"] for row in export("skills", "--limit", 1)}) == 11
    Path("data/prepared/skills").mkdir(parents=True)
    assert numbench("export", "skills", "--seed", 1).refuses("skills is none")


def test_a_file_is_redrawn_as_often_as_is_asked(export, numbench):
    rows = [("question", "answer", "equation"), ("Al has 510 and gets 27. Total?", 537, "510+27")]
    write_csv("sums.csv", rows)
    drawn = export("sums.csv/redrawn", "--draws", 20)
    assert len({row["id"] for row in drawn}) == 20
    assert all(sum(map(int, re.findall(r"\d+", x["question"]))) == int(x["answer"]) for x in drawn)
    done = numbench("export", "sums.csv/words", "--draws", 3, "-o", "words.jsonl")
    assert "2 more repeated" in done.err and Path("words.jsonl").read_text().count("\n") == 1
    assert numbench("export", "sums.csv/redrawn", "--split", "train").refuses("no train problems")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gsm8k/redrawn", "tatqa/redrawn"])
def test_a_published_training_split_is_redrawn(export, reference, monkeypatch, name):
    monkeypatch.setenv("NUMBENCH_MIRROR", str(reference / "corpora"))
    train = export(name, "--split", "train", "--limit", 10, "--draws", 2)
    tested = open_task(name.partition("/")[0], TaskOptions()).asked
    assert len(train) > 15 and not {x["group"] for x in train} & {x.group or x.id for x in tested}


def test_bad_options_are_refused_and_no_file_of_the_users_is_replaced(here, numbench):
    Path("mine.jsonl").write_text("{}\n")
    assert numbench("export", "skills/add", "-o", "mine.jsonl").refuses("did not write it")
    assert numbench("export", "skills/add", "-o", "add.csv").refuses(".jsonl")
    assert numbench("export", "skills/add", "--arm", "mask").refuses("for a corpus")
    assert numbench("export", "ft", "--draws", 2).refuses("generated or redrawn")
    assert numbench("export", "skills/ad").refuses("Did you mean 'skills/add'")
    assert numbench("export", "gsm8k").refuses("gsm8k/redrawn or gsm8k/larger")
    assert numbench("export", "missing.csv/redrawn").refuses("missing.csv")
