"""Files as people have them, through `numbench stats` and `numbench score`."""

import bz2
import csv
import gzip
import json
import lzma
import tracemalloc
from pathlib import Path
from unicodedata import normalize
from unittest import mock

import pandas as pd
import pytest
from helpers.support import write_csv
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from numbench.config.corpora import CorpusFile
from numbench.corpora.files import content, limits
from numbench.corpora.files.corpus import read_user_corpus
from numbench.corpora.files.formats import open_sheet
from numbench.corpora.files.sheet import Dialect
from numbench.io import spool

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
LISTS = pd.DataFrame({"tokens": FRAME.text.str.split(), "labels": [[x] for x in FRAME.label]})


def write_packed(path, text):
    with xopen(path, "w", encoding="utf-8") as stream:
        stream.write(text)


def write_as_r(path, separator):
    rows = [TABLE[0], *((str(at), *row) for at, row in enumerate(ROWS, 1))]
    write_csv(
        path, rows, delimiter=separator, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL
    )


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
    **{f"packed.csv.{kind}": FRAME.to_csv for kind in ("bz2", "xz", "zip")},
    "packed.csv.zst": lambda path: write_packed(path, FRAME.to_csv(index=False)),
    "unpacked.csv.gz": lambda path: write_csv(path, TABLE),
    "misnamed.csv": lambda path: FRAME.to_csv(path, compression="xz"),
    "numbered.csv": lambda path: pd.DataFrame(ROWS).to_csv(path, index=False),
    "numbered.xlsx": lambda path: pd.DataFrame(ROWS).to_excel(path, index=False),
    "headerless.csv": lambda path: write_csv(path, ROWS, delimiter=";"),
    "row-names.tsv": lambda path: write_as_r(path, "\t"),
    "row-names.csv": lambda path: write_as_r(path, ","),
    "backslash.csv": lambda path: write_csv(
        path, TABLE, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL
    ),
    "fasttext.txt": lambda path: path.write_text("".join(f"__label__{y} {x}\n" for x, y in ROWS)),
    "lists.jsonl": lambda path: LISTS.to_json(path, orient="records", lines=True),
    "lists.parquet": LISTS.to_parquet,
    "lists.csv": LISTS.to_csv,
    "records.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "columns.json": FRAME.to_json,
    "lines.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "table.parquet": FRAME.to_parquet,
    "book.xlsx": lambda path: FRAME.to_excel(path, startrow=2, index=False),
}


def read(path, as_written=False, **options):
    return [
        (row.text, row.label)
        for row in read_user_corpus(CorpusFile(path=str(path), **options), as_written).rows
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
    st.lists(st.text('ab1 ,;|"\\\n', min_size=1).filter(str.strip), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
)
def test_what_csv_writes_is_read_back(tmp_path_factory, texts, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    pd.DataFrame({"text": texts, "label": "x"}).to_csv(path, sep=separator, index=False)
    assert read(path) == [(text.strip(), "x") for text in texts]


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
    ("name", "held", "words"),
    [
        ("t.csv", b"<!DOCTYPE html><html>Sign in</html>", "error page"),
        ("t.txt", b"404: Not Found", "error message"),
        ("t.parquet", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "LFS pointer"),
        ("t.parquet", b"PAR1abc", "cut short"),
        ("t.xlsx", b"PK\x03\x04abc", "cut short"),
        ("t.csv.gz", gzip.compress(b"text\n" * 99)[:-9], "cut short"),
        ("t.json", b'[{"text": "a"}, {"text": "b', "cut short"),
        ("t.jsonl", b'{"text": "a"}\n{"text": b}\n', "line 2"),
        ("t.json", b"[" * 100_000, "nested deeper"),
        ("t.json", b"[" * 101 + b"1" + b"]" * 101, "nested deeper"),
        ("t.csv", b'label,text\nham,"open\nspam,5\n', "line 2"),
        ("t.csv", b"text,label\nWin 1,000,spam\nhi,ham\n", "line 2 has more fields"),
        ("t.csv", "text\né é é é\n".encode("utf-16") + b"\x00\xd8a\x00", "line"),
        ("t.csv.zip", b"PK\x03\x04abc", "cut short"),
        ("t.csv.xz", lzma.compress(b"text\n" * 99)[:-9], "cut short"),
        ("t.csv.bz2", bz2.compress(b"text\n" * 99)[:-9], "cut short"),
        ("t.json", b'[{"text": "a"}, {"text": "b"}', "cut short"),
        ("t.json", b'[{"text": "a"},\n{"text": "b"} {}]', "line 2"),
        ("t.json", b'[{"text": "a"}] [{"text": "b"}]', "Extra data"),
        ("t.json", b"[ ]", "no records"),
        ("t.jsonl", b'{"text": [{"role": "user"}]}\n' * 2, "nested data"),
        ("t.txt", b"{\\rtf1 5 cats}", "RTF"),
        ("t.txt", b"%PDF-1.4", "PDF"),
        ("t.csv", b"", "empty"),
        ("t.csv", b"text,label\n", "no rows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused(here, numbench, name, held, words):
    Path(name).write_bytes(held)
    assert numbench("stats", name).refuses(name, words)


def test_the_limits(here, numbench, monkeypatch):
    Path("long.txt").write_text("a" * (limits.RECORD_CHARACTERS + 1))
    assert numbench("stats", "long.txt").refuses("line 1", "longer than the limit")
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    Path("t.txt.gz").write_bytes(gzip.compress(b"1\n" * 2**20))
    assert numbench("stats", "t.txt.gz").refuses("limit of 1 MB")


def test_what_lies_far_down_a_file_is_read_rightly(tmp_path, capsys):
    filler = [(f"Row {at} " + "word " * 40 + "end", "ham") for at in range(6000)]
    rows = [*filler, ('Pay £5, "now", in C:\\temp', "spam"), ("Pay 6", "spam")]
    path = write_csv(tmp_path / "t.csv", [TABLE[0], *rows], encoding="cp1252")
    assert read(path) == rows and "cp1252, in which it has '£5,'" in capsys.readouterr().err
    path.write_text(path.read_text("cp1252").replace('""now""', '\\"now\\"'))
    assert read(path) == rows
    (path := tmp_path / "t.json").write_text(json.dumps([{"text": x, "label": y} for x, y in rows]))
    assert read(path) == rows


@pytest.mark.parametrize("count", [1, 200])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "It costs £5 today"),
        ("cp1252", "Le café coûte 5 € à l'hôtel"),
        ("cp1251", "Я дал 5 рублей за билет"),
        ("shift_jis", "この商品は5円で、明日届きます"),
        ("gbk", "这个商品的价格是5元，明天送到"),
        ("utf-32", "Я дал 5 рублей"),
        ("utf-8", "1,3.5,±2,€4"),
    ],
)
def test_an_encoding_is_found(tmp_path, encoding, text, count):
    (tmp_path / "t.txt").write_bytes((f"{text}\n" * count).encode(encoding))
    assert read(tmp_path / "t.txt") == [(text, None)] * count


@pytest.mark.parametrize("damage", [b"\xff", b"\x92", b"\xe9"])
@pytest.mark.parametrize("text", ["It costs £5 today", "Я дал 5 рублей", "这个商品是5元"])
def test_a_damaged_byte_is_refused_by_its_line(here, numbench, text, damage):
    sound = f"{text}\n".encode()
    Path("t.txt").write_bytes(sound * 6 + b"a" + damage + b" b\n" + sound * 20)
    assert numbench("stats", "t.txt").refuses("t.txt, line 7", "utf-8")


def test_a_guessed_encoding_is_shown_and_can_be_set(here, numbench):
    Path("t.csv").write_bytes("text\nZapłacił 5 zł\n".encode("cp1250"))
    assert "--encoding" in numbench("stats", "t.csv").err
    assert read("t.csv", encoding="cp1250") == [("Zapłacił 5 zł", None)]
    assert numbench("stats", "t.csv", "--encoding", "utf-8").refuses("line 2", "utf-8")
    assert numbench("stats", "t.csv", "--encoding", "klingon").refuses("no encoding")


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"]), min_size=1, max_size=30))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.txt").write_text(f"a {text} b", "utf-8")
    assert read(path, as_written=True) == [(normalize("NFC", f"a {text} b"), None)]


JSON = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text('a"\\]},é', max_size=5),
    lambda inner: st.lists(inner, max_size=3),
    max_leaves=5,
)


@given(st.lists(JSON, min_size=1, max_size=6), st.integers(1, 9), st.sampled_from([None, 1]))
def test_a_json_list_is_the_same_in_pieces_of_any_size(tmp_path_factory, values, size, indent):
    (path := tmp_path_factory.getbasetemp() / "list.json").write_text(
        json.dumps(values, indent=indent)
    )
    with mock.patch.object(content, "_PIECE", size):
        assert open_sheet(path, (), Dialect()).cells(0) == values


@pytest.mark.parametrize(
    "record",
    [
        {"question": "How many?", "context": "There are 12.", "answers": [{"text": "12"}]},
        {"context": "There are 12.", "qas": [{"question": "How many?", "answers": ["12"]}]},
        {"Text": "Pay 12 now", "entities": [{"text": "12"}], "links": [{"text": "now"}]},
    ],
)
def test_one_line_of_json_is_read_as_each_of_two_is(tmp_path, record):
    sheets = []
    for lines in (1, 2):
        (path := tmp_path / f"{lines}.jsonl").write_text(f"{json.dumps(record)}\n" * lines)
        sheets.append(open_sheet(path, (), Dialect()))
    assert sheets[0].columns == sheets[1].columns == list(record)


def test_a_line_end_from_a_workbook(tmp_path):
    frame = pd.DataFrame({"text": ["Gate 5_x000D_\nat noon", "Gate 6_x000D_"]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.to_csv(tmp_path / "t.csv", index=False)
    expected = [("Gate 5\nat noon", None), ("Gate 6", None)]
    assert read(tmp_path / "t.xlsx") == read(tmp_path / "t.csv") == expected


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["txt", "csv", "jsonl", "json"])
def test_a_file_is_read_in_pieces(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(spool, "_KEPT_IN_MEMORY", 1)
    monkeypatch.setattr(content, "_PIECE", 2**14)
    monkeypatch.setattr(content, "RECORD_CHARACTERS", 2**14)
    records = [{"text": f"{at} 😀 " + "word " * 100} for at in range(8000)]
    written = {"json": json.dumps(records), "jsonl": "\n".join(map(json.dumps, records))}
    path = tmp_path / f"t.{suffix}"
    path.write_text(written.get(suffix, "text\n" + "\n".join(x["text"] for x in records)))
    read(write_csv(tmp_path / "imports.csv", TABLE))
    tracemalloc.start()
    try:
        rows = read_user_corpus(CorpusFile(path=str(path), header=True)).rows
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(rows) == 8000 and rows[-1].text.startswith("7999 ")
    assert peak < path.stat().st_size
