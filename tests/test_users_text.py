"""Users' numbers, near-duplicates, outputs and escape codes, through the commands."""

import json
import random
import string
from itertools import combinations, pairwise
from pathlib import Path

import pandas as pd
import pytest
from support import editing_params, ready_to_train, run_stage, write_csv

from numbench.config.corpora import CorpusFile
from numbench.corpora import clusters
from numbench.corpora.files.corpus import read_user_corpus
from numbench.corpora.prepare import tabulate_rows, with_best_split
from numbench.corpora.rows import Row
from numbench.tasks.registry import open_task
from numbench.tasks.task import TaskOptions

DRAW = random.Random(0)
WORDS = ["".join(DRAW.choices(string.ascii_lowercase, k=7)) for _ in range(3000)]


def words(draw, count, known=WORDS):
    return " ".join(draw.choices(known, k=count))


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


def test_clusters_are_those_of_the_definition_in_any_order(monkeypatch):
    monkeypatch.setattr(clusters, "_BATCH", 64)
    draw = random.Random(1)
    stories = [words(draw, draw.randrange(2, 40), WORDS[:30]) for _ in range(40)]
    texts = [f"{draw.choice(stories)} {words(draw, draw.randrange(5))}" for _ in range(200)]
    keys = [f"{at:03}" for at in range(len(texts))]
    pairs, expected = [set(pairwise(text.split())) for text in texts], keys
    for a, b in combinations(range(len(texts)), 2):
        if 5 * len(pairs[a] & pairs[b]) >= 4 * len(pairs[a] | pairs[b]):
            both = expected[a], expected[b]
            expected = [min(both) if key in both else key for key in expected]
    assert 40 < len(set(expected)) < 150
    assert clusters.merge_groups(texts, keys) == expected
    assert clusters.merge_groups(texts[::-1], keys[::-1]) == expected[::-1]


def test_twins_are_found_where_every_word_pair_is_common():
    draw = random.Random(2)
    stories = [words(draw, 20, WORDS[:12]) for _ in range(2000)]
    texts = [f"{story} {end}" for end in WORDS[:2] for story in stories]
    found = clusters.merge_groups(texts, [f"{at:04}" for at in range(len(texts))])
    assert found[:2000] == found[2000:] and len(set(found)) == 2000


def twins_and_a_template(template_rows):
    draw = random.Random(3)
    template, stories = words(draw, 30), [words(draw, 20) for _ in range(150)]
    lines = [f"{at} {story} {end}" for at, story in enumerate(stories) for end in "xyz"]
    return lines + [f"999 {template} {word}" for word in WORDS[:template_rows]]


@pytest.mark.parametrize("template_rows", [60, 2000])
def test_a_giant_cluster_does_not_let_twins_cross_the_splits(here, numbench, template_rows):
    Path("t.txt").write_text("\n".join(twins_and_a_template(template_rows)))
    assert numbench("init", ".", "--data", "t.txt").status == 0
    with editing_params() as params:  # An entry that is written by hand is as safe.
        assert params["files"]["t"].pop("split") == "clustered"
    run_stage("prepare", "file", "t")
    rows = pd.read_parquet("data/prepared/t/rows.parquet")
    splits = rows.groupby(rows["text"].str.split().str[0])["split"].unique()
    assert splits.map(len).max() == 1 and list(splits["999"]) == ["train"]
    assert (rows["split"] == "test").sum() > 60
    tested = open_task("t.txt", TaskOptions(split="test")).examples
    assert len(tested) > 60 and not any(tested["near_duplicate"].to_pylist())


def test_the_size_of_a_file_does_not_switch_the_guard_off():
    padding = "-" * 120_000  # It holds no word, so 54 MB are searched quickly.
    rows = [Row(f"{line} {padding}") for line in twins_and_a_template(0)]
    file = with_best_split(CorpusFile(path="large.txt"), rows, "passages")
    table, _ = tabulate_rows(file.path, rows, "passages", file)
    assert len(table["group"].unique()) == len(rows) / 3


def test_a_file_of_one_template_needs_the_users_word(here, numbench):
    Path("t.txt").write_text("\n".join(twins_and_a_template(200)[-200:]))
    assert numbench("init", ".", "--data", "t.txt").refuses("200 of its 200", "--split")
    assert numbench("init", ".", "--data", "t.txt", "--split", "grouped").status == 0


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
