"""`numbench rewrite` changes the texts, and leaves all else in a file as it was, or refuses."""

import csv
import io
import re
import zipfile
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from numbench.corpora.files.formats import open_sheet
from numbench.corpora.files.rewriting.changes import Changes
from numbench.corpora.files.rewriting.formats import write_changed_file
from numbench.corpora.files.sheet import Dialect

SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def rewritten(here, numbench):
    def rewrite(name, *options):
        done = numbench("rewrite", name, "--arm", "delete", "-o", f"new.{name}", *options)
        assert done.status == 0, done
        return Path(f"new.{name}")

    return rewrite


def written_again(name, texts, adds_rows, **dialect):
    """Write a file with new texts of the test's choice, by row and column."""
    sheet = open_sheet(Path(name), {"text"}, Dialect(**dialect), lines_are_rows=True)
    write_changed_file(Changes(Path(name), sheet, texts, adds_rows), Path(f"new.{name}"))
    return Path(f"new.{name}")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "inch.csv",
            'text,label\n55" TV now,a\nAt 7 then,b\n32" screen,a\n',
            'text,label\n""" TV now",a\nAt  then,b\n""" screen",a\n',
        ),
        ("alone.csv", "text\nPay 5 now\n12\nThe end\n", 'text\nPay  now\n""\nThe end\n'),
        ("same.csv", 'a,text\n"It is 5",It is 5\n,6 x\n', 'a,text\n"It is 5",It is \n, x\n'),
        ("spaced.csv", 'a, text\nx, "b 5"\ny, 6 c\n', 'a, text\nx, "b "\ny, " c"\n'),
        ("spilt.csv", 'a,text,,\nx,b 5,"c, 6 d",\n', 'a,text,,\nx,b ,"c,  d",\n'),
        ("slashes.csv", 'text,a\n"\\"b\\" 5 C:\\\\",x\n', 'text,a\n"\\"b\\"  C:\\\\",x\n'),
        ("ends.csv", 'text,a\r"b\r5\nc\r\nd",x\r', 'text,a\r"b\r\nc\r\nd",x\r'),
        ("dos.csv", "a,text\r\nx,b 5\x1a", "a,text\r\nx,b \x1a"),
        ("fenced.csv", "\n\n```csv\ntext,a\nb 5,x\n```\n", "\n\n```csv\ntext,a\nb ,x\n```\n"),
        ("labels.txt", "__label__5 __label__a 5 b\n", "__label__5 __label__a  b\n"),
        *(
            (name, form.replace("#", "12"), form.replace("#", ""))
            for name, form in {
                "floats.jsonl": '{"text":"a # b","x":12345678901234567.89,"y":1.10,"z":1e400}\n',
                "fenced.jsonl": '```jsonl\n{"text":"a # b"}\r\n\n{"text":"#","n":-0}\n```\n',
                "twice.json": '\ufeff[\n\t{"n": 1, "n": 2, "u": "\\/\\u00E9", "text": "é #"}\n]',
                "wrapped.json": '{"v": 1.0, "rows": [{"text": "a \\u00e9 #"}]}',
                "columns.json": '{"text": {"0": "a # b", "1": "c d"}, "n": {"0": 1, "1": 2E0}}',
                "split.json": '{"columns": ["n", "text"], "data": [[1.50, "a # b"]]}',
                "strings.json": '["a # b", "é \\ud83d #"]',
            }.items()
        ),
    ],
)
def test_every_other_byte_stays(rewritten, name, before, after):
    Path(name).write_bytes(before.encode())
    assert rewritten(name).read_bytes() == after.encode()


@pytest.mark.parametrize(
    ("mark", "codec", "named"),
    [
        ("\ufeff", "utf-16-be", "utf-16"),
        ("", "utf-8", "utf-8-sig"),
        ("\ufeff", "utf-8", "utf-8-sig"),
    ],
)
def test_the_byte_order_and_its_mark_stay(rewritten, mark, codec, named):
    Path("t.csv").write_bytes(f"{mark}text\né 5 a\n".encode(codec))
    assert rewritten("t.csv", "--encoding", named).read_bytes() == f"{mark}text\né  a\n".encode(
        codec
    )


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("t.csv", "text,n\r\na b,1.0", "text,n\r\na b,1.0\r\nnew,1.0"),
        ("t.jsonl", '{"text":"a b","n":1.0}', '{"text":"a b","n":1.0}\n{"text":"new","n":1.0}'),
        ("t.json", '[\n {"text": "a b"}\n]', '[\n {"text": "a b"},\n {"text": "new"}\n]'),
    ],
)
def test_an_added_row_follows_its_original(here, name, before, after):
    Path(name).write_bytes(before.encode())
    assert written_again(name, {0: {0: "new"}}, adds_rows=True).read_bytes() == after.encode()


CELL = st.text('a5 ",;\t\n\\', max_size=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=4),
    st.sampled_from(",;"),
    st.booleans(),
)
def test_any_new_text_is_read_back_beside_its_old_neighbours(here, rows, separator, adds_rows):
    def table(cells):
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(cells)
        return text.getvalue()

    header, expected = ["text", "other", "id"], []
    old = [[text, other, str(at)] for at, (text, other, _) in enumerate(rows)]
    Path("t.csv").write_bytes(table([header, *old]).encode())
    for cells, (*_, new) in zip(old, rows, strict=True):
        expected += [cells] if adds_rows else []
        expected.append([new, *cells[1:]])
    texts = {at: {0: new} for at, (*_, new) in enumerate(rows)}
    with written_again("t.csv", texts, adds_rows, separator=separator).open(newline="") as stream:
        assert list(csv.reader(stream, delimiter=separator, strict=True)) == [header, *expected]


@pytest.mark.parametrize(
    ("name", "content", "arm", "words"),
    [
        ("t.tsv", b'text\ta\n"b c\tx\n5" d e\ty\n', "delete", ["line 3", "quotation marks"]),
        ("t.txt", b"Pay 5 __label__a now\n", "delete", ["line 1", "labels first"]),
        ("t.json", b'{"text": ["a 5", "b 6", "c 7", "d 8"]}', "augment", ["no list of records"]),
        (
            "t.csv",
            "text\n値段は 5 円です ".encode("cp932") + b"\xed\x40\xfa\x5c",
            "delete",
            ["UTF-8"],
        ),
    ],
)
def test_what_cannot_be_kept_is_refused(here, numbench, name, content, arm, words):
    Path(name).write_bytes(content)
    done = numbench("rewrite", name, "--arm", arm, "--encoding", "cp932", "-o", f"new.{name}")
    assert done.refuses(name, *words) and not Path(f"new.{name}").exists()


def members_of(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook_with_formulas():
    """As Excel saves one: each formula has its value, and one part is unknown to openpyxl."""
    book = openpyxl.Workbook()
    for row in [["text", "n", "label"], ["Pay 12 now", 2, "=B2+1"], ["Win 50 now", 4, "=B3+1"]]:
        book.active.append(row)
    book.active["A5"].number_format = "0%"  # Formatted, and empty.
    book.save("t.xlsx")
    members = members_of("t.xlsx") | {"customXml/item1.xml": b"<mine/>"}
    for row, value in ((2, 3), (3, 5)):
        formula = b"<f>B%d+1</f>" % row
        empty = re.escape(formula) + rb"<v ?(/>|></v>)"
        members[SHEET] = re.sub(empty, formula + b"<v>%d</v>" % value, members[SHEET])
    with zipfile.ZipFile("t.xlsx", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return members


def test_a_workbook_keeps_its_formulas_their_values_and_every_other_part(rewritten):
    members = workbook_with_formulas()
    new = rewritten("t.xlsx")
    assert pd.read_excel(new).values.tolist() == [["Pay  now", 2, 3], ["Win  now", 4, 5]]
    assert openpyxl.load_workbook(new).active["C3"].value == "=B3+1"
    assert members_of(new) | {SHEET: members[SHEET]} == members


def test_a_row_added_to_a_workbook_has_its_originals_values(here):
    workbook_with_formulas()
    new = written_again("t.xlsx", {0: {0: "=5 <b>"}, 1: {0: "_x0041_\x01"}}, adds_rows=True)
    assert list(open_sheet(new, {"text"}, Dialect()).records) == [
        (2, ["Pay 12 now", 2, 3]),
        (3, ["Win 50 now", 4, 5]),
        (4, ["=5 <b>", 2, 3]),
        (5, ["_x0041_\x01", 4, 5]),
    ]


def test_a_workbooks_text_that_is_not_in_one_cell_is_refused(here, numbench):
    pd.DataFrame([["label", "text", None], ["a", "Pay 5 now", "or 6"]]).to_excel(
        "t.xlsx", header=False, index=False
    )
    assert numbench("rewrite", "t.xlsx", "-o", "new.xlsx").refuses("row 2", "to the right")
    members = workbook_with_formulas()
    made = b'<c r="A2" t="str"><f>"Pay "&amp;B2</f><v>Pay 2</v></c>'
    members[SHEET] = re.sub(rb'<c r="A2".*?</c>', made, members[SHEET])
    with zipfile.ZipFile("t.xlsx", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    assert numbench("rewrite", "t.xlsx", "-o", "new.xlsx").refuses("row 2", "a formula")


@pytest.mark.parametrize("kind", [pa.large_string(), pa.dictionary(pa.int8(), pa.string())])
def test_parquet_keeps_its_types_and_its_compression(here, kind):
    columns = {"text": pa.array(["a 5", None], kind), "at": [datetime(9999, 12, 31), None]}
    table = pa.table(columns | {"x": pa.array([0.1, None], pa.float32())}, metadata={"k": "v"})
    pq.write_table(table, "t.parquet", compression="zstd")
    new = pq.ParquetFile(written_again("t.parquet", {0: {0: "new"}}, adds_rows=True))
    first, second = table.to_pylist()
    assert new.read().to_pylist() == [first, first | {"text": "new"}, second]
    assert new.schema_arrow.equals(pq.read_schema("t.parquet"), check_metadata=True)
    assert new.metadata.row_group(0).column(0).compression == "ZSTD"
