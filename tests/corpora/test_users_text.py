"""Users' numbers, near-duplicates, outputs and escape codes, through the commands."""

import json
import random
import string
from pathlib import Path

import pandas as pd
import pytest
from helpers.support import run_stage

from numbench.config.corpora import CorpusFile
from numbench.corpora.files.corpus import read_user_corpus
from numbench.tasks.registry import open_task
from numbench.tasks.task import TaskOptions

DRAW = random.Random(0)
WORDS = ["".join(DRAW.choices(string.ascii_lowercase, k=7)) for _ in range(3000)]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("it&#39;s &#x2013; 12", 12),
        ("won #39;t pay #36;12", 12),
        ("ticket #39; and", 39),
        ("1 @,@ 250 @.@ 5", 1250.5),
        ("٤٢", 42),
        ("４２", 42),
        ("1,00,000", 100_000),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("2,5", 2.5),
        ("1'000", 1000),
        ("10 000", 10_000),
        ("1,250", 1250),
    ],
)
def test_a_number_as_people_write_it_is_one_numeral(here, numbench, written, value):
    Path("t.txt").write_text("".join(f"So {written} in {word}\n" for word in WORDS[:9]))
    found = numbench("stats", "t.txt", "--json").json
    assert (found["numerals"], found["mean"]) == (9, value)
    asked = open_task("t.txt", TaskOptions())
    assert asked.examples["gold"].to_pylist() == [value] * 9
    assert written in read_user_corpus(CorpusFile(path="t.txt"), as_written=True).rows[0].text


def test_lists_dates_and_citations_are_no_decimal_commas(here, numbench):
    Path("t.txt").write_text("Take 1,2,3 [4,5] from 10.0.0.1 or 192.168.100.200 at 3, 20.\n" * 9)
    outcome = numbench("stats", "t.txt", "--json")
    assert outcome.json["numerals"] == 9 * 11 and "decimal" not in outcome.err


def test_a_locale_settles_what_the_file_does_not(here, numbench):
    Path("t.txt").write_text("Es sind 1.250 Stück\n" * 9)
    assert numbench("stats", "t.txt", "--json").json["mean"] == 1.25
    assert numbench("stats", "t.txt", "--json", "--locale", "de-DE").json["mean"] == 1250
    assert numbench("stats", "t.txt", "--locale", "German").refuses("--locale", "is no locale")
    Path("t.txt").write_text("It is 2,5 or 3.5 long\n" * 9)
    assert numbench("stats", "t.txt").refuses("'2,5'", "'3.5'", "--locale")
    assert numbench("stats", "t.txt", "--json", "--locale", "en").json["numerals"] == 27


def test_a_workspace_keeps_the_locale(here, numbench):
    Path("t.txt").write_text("".join(f"Es sind 1.250 {word}\n" for word in WORDS[:60]))
    assert numbench("init", ".", "--data", "t.txt", "--locale", "de").status == 0
    run_stage("prepare", "file", "t")
    run_stage("mask", "numerals", "t")
    assert set(pd.read_parquet("data/examples/prediction/t/examples.parquet")["gold"]) == {1250}


def test_an_answer_moves_with_its_passage(here):
    context = "Ann&#39;s shop sold 1 @,@ 250 hats to Bob"
    answers = [{"text": "1 @,@ 250 hats", "answer_start": context.index("1 @")}]
    entry = {"context": context, "question": "What&#39;s sold?", "answers": answers}
    Path("q.jsonl").write_text(f"{json.dumps(entry)}\n" * 2)
    row, _ = read_user_corpus(CorpusFile(path="q.jsonl")).rows
    assert row.text[row.answer_start :] == "1,250 hats to Bob"
    assert (row.question, row.answers) == ("What's sold?", [["1,250 hats"]])


def test_check_judges_whole_numbers_and_shows_them_as_written(here, encoder, numbench):
    Path("letter.txt").write_text("Ann&#39;s bill\nis 1.234,5 for ٤٢ legs")
    found = numbench("check", "letter.txt", "-m", encoder, "--json").json
    places = {(each["line"], each["column"], each["text"]) for each in found}
    assert places == {(2, 4, "1.234,5"), (2, 16, "٤٢")}
