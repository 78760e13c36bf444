"""What a user's rows mean: headers, folders, splits, groups, labels and questions."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from helpers.support import animal_questions, write_csv
from hypothesis import given
from hypothesis import strategies as st

from numbench.config.base import read_yaml
from numbench.config.corpora import CorpusFile
from numbench.corpora.files.corpus import read_user_corpus
from numbench.corpora.prepare import tabulate_rows, write_prepared
from numbench.io import paths
from numbench.io.files import read_json
from numbench.io.spool import Spool

ROWS = [(f"Meet at gate {at} today", ("ham", "spam")[at % 2]) for at in range(12)]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
LINES = [f"{text},{label}" for text, label in ROWS]


def read(path, *fields, **options):
    rows = read_user_corpus(CorpusFile(path=str(path), **options)).rows
    return [tuple(getattr(row, name) for name in fields or ("text", "label")) for row in rows]


def write(path, *lines):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize(
    ("header", "ending", "stray"),
    [
        ("text,label", "", "Win 5, now,spam"),
        ("text,label,note", ",", "Win 5, now,spam,"),
        ("text,label,note", ",seen", "Win 5, now,spam,"),
        ("text,label,note", ",", "Win 5, now,spam"),
        ("text,label,note,more", ",,", "Win 1,000,spam,,"),
        ("text,label,,", ",,", "Win 5, now,spam,"),
        (LINES[0], "", "Win 5, now,spam"),
    ],
)
def test_a_stray_separator_is_refused_with_its_line(here, numbench, header, ending, stray):
    lines = [line + ending for line in LINES]
    write("t.csv", header, *lines[:3], stray, *lines[3:])
    assert numbench("stats", "t.csv").refuses("t.csv, line 5", "quotation marks")


def test_what_only_looks_like_a_stray_separator_is_read(here):
    assert read(write("t.csv", "text,label", f"{LINES[0]},", *LINES[1:])) == ROWS
    assert read(write("t.csv", "text,label", *(f"{line}," for line in LINES))) == ROWS
    guessed = [f"{line},ham" for line in [*LINES, "Rare 1,odd"]]
    assert read(write("t.csv", "text,label,guess", *guessed)) == [*ROWS, ("Rare 1", "odd")]
    every = [f"{at},Hello, you {at}" for at in range(5)]
    assert read(write("t.csv", "id,text", *every), "text")[1] == ("Hello, you 1",)


def test_a_comma_in_a_last_column_of_text_without_a_header(here):
    lines = [f"{label},{text}" for text, label in [*ROWS, ("Well, gate 3, then", "ham")]]
    assert read(write("t.csv", *lines))[-1] == ("Well, gate 3, then", "ham")


@pytest.mark.parametrize(
    ("first", "is_header"),
    [
        ("Text me later,odd", False),
        ("ok thanks,odd", False),
        ("Hello,Odd", False),
        ("utterance,intent", True),
        ("v1,v2", True),
        ("What They Said,Its Kind", True),
        ("0,1", True),
    ],
)
def test_a_guess_at_the_header_is_said_and_can_be_overruled(here, numbench, first, is_header):
    write("t.csv", first, *LINES)
    outcome = numbench("stats", "t.csv", "--json")
    assert outcome.json["passages"] == 13 - is_header
    assert ("--no-header" if is_header else "--header") in outcome.err
    for option, count in (("--header", 12), ("--no-header", 13)):
        outcome = numbench("stats", "t.csv", option, "--json")
        assert outcome.json["passages"] == count and "header" not in outcome.err


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "jsonl", "parquet", "xlsx"])
def test_shards_are_one_table(here, suffix):
    write("data/README.md", "# 3 shards")
    write("data/dataset_info.json", '{"version": 1}')
    for at in range(3):
        part, path = FRAME[4 * at : 4 * at + 4], f"data/part-{at}.{suffix}"
        part = part[["label", "text"]] if at == 1 else part
        if suffix == "jsonl":
            part.to_json(path, orient="records", lines=True)
        else:
            way = {"parquet": part.to_parquet, "xlsx": part.to_excel}.get(suffix, part.to_csv)
            way(path, index=False)
    assert read("data") == read(shutil.make_archive("data", "zip", ".", "data")) == ROWS


def test_an_archive_of_one_table_and_its_readme(here):
    write("data/readme", "Collected in 2011")
    write("data/Messages", *(f"{label}\t{text}" for text, label in ROWS))
    assert read(shutil.make_archive("data", "zip", "data")) == ROWS


def test_a_fault_in_a_shard_names_it(here, numbench):
    write("data/a.csv", "text,label", *LINES)
    write("data/b.csv", "text,label", LINES[0], "Win 5, now,spam")
    assert numbench("stats", "data").refuses("data/b.csv, line 3")
    write("data/b.csv", "id,text,score", "1,Win 5 now,2")
    assert numbench("stats", "data").refuses("data/b.csv has the columns", "data/a.csv")


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        ("{split}/{label}/{at}.txt", ["{text}"]),
        ("{label}/{split}/{at}.txt", ["{text}"]),
        ("{split}-{at}.csv", ["text,label", "{text},{label}"]),
        ("{split}/{label}/{at}.json", ['{{"text": "{text}"}}']),
        ("split={split}/label={label}/{at}.csv", ["text", "{text}"]),
    ],
)
def test_paths_give_splits_and_labels(here, pattern, lines):
    rows = [(*row, "test" if at < 4 else "train") for at, row in enumerate(ROWS)]
    for at, (text, label, split) in enumerate(rows):
        names = {"at": at, "text": text, "label": label, "split": split}
        write(f"data/{pattern}".format(**names), *(line.format(**names) for line in lines))
    assert sorted(read("data", "text", "label", "split")) == sorted(rows)


def test_train_is_a_label_beside_bus_and_stray_files_are_counted(here, capsys):
    for name in ("train/1.txt", "bus/1.txt", "notes.txt"):
        write(f"data/{name}", "It left at 5")
    assert read("data", "label", "split") == [("bus", None), ("train", None)]
    assert "passed over 1 files" in capsys.readouterr().err


def long_rows(count):
    return [(f"Item {'ab' * at} costs {at}", ("ham", "spam")[at % 2]) for at in range(count)]


def prepared(folder):
    entry = next(iter(read_yaml(Path(folder, "params.yaml"))["files"].values()))
    file = CorpusFile(**entry | {"path": f"{folder}/{entry['path']}"})
    corpus = read_user_corpus(file)
    return tabulate_rows("t", corpus.rows, corpus.content, file)[0].to_pandas()


@pytest.mark.parametrize("column", ["split", "subset"])
def test_init_uses_a_split_column(here, numbench, column):
    given_splits = ["Train", "train", "dev", "test"] * 15
    rows = [(text, split) for (text, _), split in zip(long_rows(60), given_splits, strict=True)]
    assert (
        numbench("init", "w", "--data", write_csv("t.csv", [("text", column), *rows])).status == 0
    )
    table = prepared("w")
    assert list(table.split) == ["train", "train", "validation", "test"] * 15
    assert table.label.isna().all()


@pytest.mark.parametrize("held_out", ["test", "validation"])
def test_of_two_splits_the_held_out_one_is_tested_on(here, numbench, held_out):
    rows = [(*row, held_out if at < 20 else "train") for at, row in enumerate(long_rows(70))]
    write_csv("t.csv", [("text", "label", "split"), *rows])
    assert "a part of train" in numbench("init", "w", "--data", "t.csv").err
    splits = list(prepared("w").split)
    assert splits[:20] == ["test"] * 20 and Counter(splits[20:]) == {"train": 40, "validation": 10}


def test_splits_that_cannot_be_used_are_said_to_be(here, numbench):
    rows = [(*row, at % 5) for at, row in enumerate(long_rows(60))]
    write_csv("t.csv", [("text", "label", "split"), *rows])
    assert "split afresh" in numbench("init", "w", "--data", "t.csv").err


@pytest.mark.parametrize(("column", "options"), [("group", []), ("doc", ["--group", "doc"])])
def test_a_documents_paragraphs_stay_in_one_split(here, numbench, column, options):
    rows = [(text, f"d{at // 4}") for at, (text, _) in enumerate(long_rows(160))]
    write_csv("t.csv", [("text", column), *rows])
    assert f"group column '{column}'" in numbench("init", "w", "--data", "t.csv", *options).err
    table = prepared("w")
    assert len(table) == 160 and table.label.isna().all()
    assert table.groupby(table.index // 4).split.nunique().max() == 1
    assert read("t.csv", "label", "group", label=column)[0] == ("d0", None)
    assert read("t.csv", "group", group="none")[0] == (None,)


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["1.0", "1", "0.00", "-1.0", "1.5"], ["1", "1", "0", "-1", "1.5"]),
        (["NULL", "NaN", "#N/A", "nan", "NA", "None"], [None, None, None, None, "NA", "None"]),
        (["['a']", "[]", "[2]", "[urgent]", "__label__a"], ["a", None, "2", "[urgent]", "a"]),
        (["-1", "-1"], [None, None]),
    ],
)
def test_labels_as_they_are_written(here, written, labels):
    write_csv("t.csv", [("text", "label"), *(("At gate 5", label) for label in written)])
    assert [label for _, label in read("t.csv")] == labels


def test_minus_one_hides_a_label_only_where_training_has_none(here):
    rows = [("text", "label", "split"), ("a 1", 1, "train"), ("b 2", -1, "test")]
    assert read(write_csv("t.csv", rows), "label") == [("1",), (None,)]
    assert read(write_csv("t.csv", [*rows, ("c 3", -1, "train")]), "label")[1] == ("-1",)


def test_a_positive_class_that_was_named_as_a_float_is_found(here):
    write_csv("t.csv", [("text", "label"), *((x, float(y == "ham")) for x, y in long_rows(30))])
    file = CorpusFile(path="t.csv", positive="0.0")
    write_prepared("t", read_user_corpus(file).rows, "labels", file, {})
    assert read_json(paths.prepared("t") / "about.json")["positive"] == "0"


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("t.jsonl", ['{"text": "a 1", "label": ["x"]}', '{"text": "b 2", "label": ["x", "y"]}']),
        ("t.txt", ["__label__x a 1", "__label__x __label__y b 2"]),
        ("t.csv", ["text,label", "a 1,\"['x', 'y']\""]),
    ],
)
def test_several_labels_a_row_are_refused(here, numbench, name, lines):
    assert numbench("stats", write(name, *lines)).refuses(" 2 has several labels", "--label")
    assert numbench("stats", name, "--label", "none").status == 0


CONTEXT, ASKED = "Crew 2 took 20 days, and then 20 days more.", "How long?"
FLAT = {
    "context": CONTEXT,
    "question": ASKED,
    "answers": {"text": ["20 days"], "answer_start": [30]},
}
MRQA = {"question": ASKED, "answers": ["20 days"]}
MRQA["detected_answers"] = [{"text": "20 Days", "char_spans": [[30, 36]]}]


def squad(*answers):
    pairs = [{"question": ASKED, "answers": [{"text": x, "answer_start": y}]} for x, y in answers]
    return json.dumps({"data": [{"paragraphs": [{"context": CONTEXT, "qas": pairs}]}]})


@pytest.mark.parametrize(
    "lines",
    [
        [json.dumps(FLAT)] * 2,
        [json.dumps([FLAT, FLAT])],
        ['{"header": {"split": "dev"}}', json.dumps({"context": CONTEXT, "qas": [MRQA] * 2})],
        [squad(("20 days", "30"), ("20 days", 30.0))],
        [squad(("20 days", 30), ("20 days", 28))],
    ],
)
def test_every_layout_gives_the_same_questions(here, lines):
    rows = read(write("t.json", *lines), "text", "question", "answers", "answer_start")
    assert rows == [(CONTEXT, ASKED, [["20 days"]], 30)] * 2


def test_questions_in_shards_keep_their_splits(here):
    Path("data").mkdir()
    for split in ("train", "validation"):
        pd.DataFrame([FLAT]).to_parquet(f"data/{split}-00000-of-00001.parquet")
    assert read("data", "answer_start", "split") == [(30, "train"), (30, "validation")]
    assert read("data", "text", "question", text="context")[0] == (CONTEXT, None)


def test_a_few_wrong_offsets_are_counted_and_many_refused(here, numbench):
    write("t.json", squad(*[("20 days", 12)] * 9, ("20 days", -4), ("3 weeks", 12)))
    outcome = numbench("stats", "t.json", "--json")
    assert outcome.json["questions"] == 10
    assert outcome.json["questions_left_out"] == {"the answer is not in the passage": 1}
    assert "1 answers were found again, and 1 are left out" in outcome.err
    write("t.json", json.dumps(animal_questions(5)).replace('" At', '"At'))
    assert numbench("stats", "t.json").refuses("answer_start", "stripped")


@given(st.integers(0, 900), st.integers(-900, 900))
def test_a_spool_is_the_list_that_it_was_given(length, index):
    spool, items = Spool(range(length)), list(range(length))
    assert (len(spool), list(spool), list(spool)) == (length, items, items)
    if -length <= index < length:
        assert spool[index] == items[index]
