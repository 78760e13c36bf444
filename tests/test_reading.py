"""Files as people have them, through `numbench stats` and `numbench score`."""

import gzip
import json
import math
from pathlib import Path
from unicodedata import normalize

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import animal_questions, write_csv

from numbench.config.corpora import CorpusFile
from numbench.corpora.files import limits
from numbench.corpora.files.corpus import read_user_corpus
from numbench.corpora.files.delimited import read_delimited
from numbench.corpora.files.numbers import parse_number

ROWS = [
    ('"Win 1,000 now', "spam"),
    ("NA", "ham"),
    ("007", "ham"),
    ("null", "ham"),
    ('Café at 7; bring "£5", ok', "ham"),
    ('Call 0800 111 today please"', "spam"),
]
FRAME = pd.DataFrame(ROWS, columns=["text", "label"])
TABLE = [("text", "label"), *ROWS]
UNQUOTED = "".join(f"{label}\t{text}\n" for text, label in ROWS)

FORMS = {
    "plain.csv": lambda path: write_csv(path, TABLE),
    "semicolon.csv": lambda path: write_csv(path, TABLE, delimiter=";"),
    "pipe.txt": lambda path: write_csv(path, TABLE, delimiter="|"),
    "quoted.tsv": lambda path: write_csv(path, TABLE, delimiter="\t"),
    "unquoted.tsv": lambda path: path.write_text(f"label\ttext\n{UNQUOTED}"),
    "headerless": lambda path: path.write_text(UNQUOTED),
    "UPPER.CSV": lambda path: write_csv(path, [(" TEXT", "Label "), *ROWS]),
    "titled.csv": lambda path: write_csv(path, [("Export, May",), (), ("Messages", ""), *TABLE]),
    "gaps.csv": lambda path: write_csv(path, [*TABLE[:3], (), ("", ""), *TABLE[3:], ()]),
    "fenced.csv": lambda path: path.write_text(f"```csv\n{FRAME.to_csv(index=False)}```\n"),
    "decomposed.csv": lambda path: path.write_text(normalize("NFD", FRAME.to_csv(index=False))),
    "padded.csv": lambda path: path.write_text(FRAME.to_csv(index=False).replace("007", "007\0")),
    "labels.csv": lambda path: write_csv(path, [*TABLE[:3], ("007", "Ham."), *TABLE[4:]]),
    "cr.csv": lambda path: write_csv(path, TABLE, lineterminator="\r"),
    **{
        f"{encoding}.csv": lambda path, encoding=encoding: write_csv(path, TABLE, encoding=encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")
    },
    "packed.csv.gz": FRAME.to_csv,
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "columns.json": FRAME.to_json,
    "lines.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "table.parquet": FRAME.to_parquet,
    "book.xlsx": lambda path: FRAME.to_excel(path, startrow=2, index=False),
}


def read(path, **options):
    return [
        (row.text, row.label)
        for row in read_user_corpus(CorpusFile(path=str(path), **options)).rows
    ]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rows(tmp_path, name):
    FORMS[name](tmp_path / name)
    assert read(tmp_path / name) == ROWS


def test_a_folder_for_each_label(tmp_path):
    for at, (text, label) in enumerate(ROWS):
        (tmp_path / label).mkdir(exist_ok=True)
        (tmp_path / label / f"{at}.txt").write_text(text + "\n")
    assert sorted(read(tmp_path)) == sorted(ROWS)


def test_plain_text_is_a_passage_a_line(tmp_path):
    (tmp_path / "t.txt").write_text("".join(f"{text}\n\n" for text, _ in ROWS))
    assert read(tmp_path / "t.txt") == [(text, None) for text, _ in ROWS]


@pytest.mark.parametrize("separator", ",\t")
def test_a_very_long_field_with_line_breaks(tmp_path, separator):
    rows = [*ROWS, ("word 1\n" * 50_000 + "end", "ham")]
    assert read(write_csv(tmp_path / "t.csv", [TABLE[0], *rows], delimiter=separator)) == rows


@given(
    st.lists(st.text('ab1 ,;|"\n', min_size=1).filter(str.strip), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
)
def test_what_csv_writes_is_read_back(texts, separator):
    frame = pd.DataFrame({"text": texts, "label": "x"})
    sheet = read_delimited(frame.to_csv(sep=separator, index=False), "t", {"text", "label"}, None)
    assert sheet.texts(0) == texts


def test_stats(here, numbench):
    write_csv("t.csv", [*TABLE, ('Call 0800 222 today please"', "SPAM"), ("na", ""), ("", "ham")])
    outcome = numbench("stats", "t.csv", "--json", "--plot", "digits.png")
    expected = {"passages": 8, "numerals": 8, "labels": {"ham": 4, "spam": 3}, "without_text": 1}
    expected |= {"without_label": 1, "duplicates": 1, "duplicates_once_masked": 2}
    assert outcome.json.items() >= expected.items()
    assert "text column 'text', label column 'label'" in outcome.err
    assert Path("digits.png").read_bytes().startswith(b"\x89PNG")
    assert "labels: spam" in numbench("stats", "t.csv").out


def test_an_ambiguous_column_is_asked_for(here, numbench):
    write_csv(
        "t.csv",
        [
            ("asked", "told", "a", "b"),
            *[("what is 1 more", "it is 2 then", n % 2, n % 3) for n in range(9)],
        ],
    )
    assert numbench("stats", "t.csv").refuses("asked, told, a, b", "--text")
    assert numbench("stats", "t.csv", "--text", "told").refuses("a or b", "--label")
    assert numbench("stats", "t.csv", "--text", "tolf").refuses("Did you mean 'told'")
    assert (
        "labels"
        not in numbench("stats", "t.csv", "--text", "TOLD", "--label", "none", "--json").json
    )


def test_real_messy_files(reference, numbench):
    outcome = numbench("stats", reference / "messy/kaggle-spam.csv", "--json")
    assert outcome.json["labels"] == {"ham": 4825, "spam": 747} and "50 texts spill" in outcome.err
    assert numbench("stats", reference / "messy/drop-cut-short.json").refuses("cut short")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("t.csv", b"<!DOCTYPE html><html>Sign in</html>", "error page"),
        ("t.txt", b"404: Not Found", "error message"),
        ("t.parquet", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "LFS pointer"),
        ("t.parquet", b"PAR1abc", "cut short"),
        ("t.xlsx", b"PK\x03\x04abc", "not a whole xlsx"),
        ("t.csv.gz", gzip.compress(b"text\n" * 99)[:-9], "cut short"),
        ("t.json", b'[{"text": "a"}, {"text": "b', "cut short"),
        ("t.jsonl", b'{"text": "a"}\n{"text": b}\n', "line 2"),
        ("t.json", b"[" * 100_000, "nested deeper"),
        ("t.json", b"[" * 101 + b"1" + b"]" * 101, "nested deeper"),
        ("t.csv", b'label,text\nham,"open\nspam,5\n', "line 2"),
        ("t.csv", b"text,label\nWin 1,000,spam\nhi,ham\n", "line 2 has more fields"),
        ("t.csv", "text\né é é é\n".encode() + b"\xff", "line 3"),
        ("t.csv", b"", "empty"),
        ("t.csv", b"text,label\n", "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused(here, numbench, name, content, words):
    Path(name).write_bytes(content)
    assert numbench("stats", name).refuses(name, words)


def test_the_limits(here, numbench, monkeypatch):
    Path("long.txt").write_text("a" * (limits.RECORD_CHARACTERS + 1))
    assert numbench("stats", "long.txt").refuses("line 1", "longer than the limit")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    Path("t.txt.gz").write_bytes(gzip.compress(b"1\n" * 2**20))
    assert numbench("stats", "t.txt.gz").refuses("limit of 1 MB")


def test_an_offset_that_stripping_shifted_is_refused(here, numbench):
    Path("t.json").write_text(text := json.dumps(animal_questions(5)))
    assert numbench("stats", "t.json", "--json").json["questions"] == 5
    Path("t.json").write_text(text.replace('" At', '"At'))
    assert numbench("stats", "t.json").refuses("answer_start", "stripped")


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *[("1,250", 1250), ("$5", 5), ("12%", 12), ("5.5e+16", 5.5e16), (" 007 ", 7), (".5", 0.5)],
        *[("-$1,250.50", -1250.5), ("−3", -3), ("1\u00a0250 €", 1250), ("12,34,567", 1234567)],
        *[
            (each, None)
            for each in ("", "nan", "inf", "1e999", "five", "1,2,3", "5 or 6", "1_0", True)
        ],
    ],
)
def test_a_written_number(written, value):
    found = parse_number(written)
    assert math.isnan(found) if value is None else found == value


@given(st.floats(-1e15, 1e15))
def test_a_number_reads_back_in_either_style(value):
    written = f"{value:,.4f}"
    assert (
        parse_number(written)
        == parse_number(written.translate({44: 46, 46: 44}), "comma")
        == float(f"{value:.4f}")
    )
    assert parse_number(repr(value)) == value


def test_a_comma_is_thousands_unless_the_file_or_an_option_says_otherwise(here, numbench):
    def hits(rows, *options):
        return numbench("score", write_csv("t.csv", [("gold", "pred_1"), *rows]), *options)

    assert hits([("1250", "1,250")]).json["hit@1"] == 100
    assert hits([("1250", "1,250")], "--decimal", "comma").json["mdae"] == 1248.75
    assert hits([("1,25", "1,250"), ("1250", "1.250")]).json["hit@1"] == 100
    assert hits([("1", "1,5"), ("2", "2.5")]).refuses("--decimal")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("gold", "pred_1"), (1, 1), ("many", 2)], "line 3: gold is 'many'"),
        ([("id", "gold", "pred_1"), ("a", 1, 1), ("Total", 1, 1)], "row of totals"),
        ([("gold", "guess"), (1, 1)], "no column 'pred_1'"),
        ([("gold", "pred_1", "pred_3"), (1, 1, 1)], "no gap"),
        ([("id", "gold", "pred_1"), ("a", 1, 1), ("a", 2, 2)], "repeated"),
        ([("gold", "pred_1"), (1250, 1, 250)], "more fields"),
    ],
)
def test_faulty_predictions_are_refused(here, numbench, rows, words):
    assert numbench("score", write_csv("t.csv", rows)).refuses("t.csv", words)
