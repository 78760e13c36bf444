"""Rewriting a file or a pipeline's texts, and exporting a mended classifier."""

import pickle
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import transformers
from helpers.support import ROOT, call

from numbench.inference import NumberRewriter

TABLE = pd.DataFrame(
    {
        "id": ["007", "8", "9"],
        "text": ['Win 1,250 "now"', "No digit here", "=Call two\nof 5"],
        "label": ["1", "0", "1"],
    }
)
MASKED = ['Win <NUM> , <NUM> "now"', "No digit here", "=Call <NUM>\nof <NUM>"]


@pytest.mark.parametrize(
    ("name", "before", "after", "encoding"),
    [
        (
            "t.csv",
            'My 2 rows\r\nid;text;label\r\n5;"5 é\r\n""6""";1\r\n\r\n"7";at 7 ok;0',
            'My 2 rows\r\nid;text;label\r\n5;" é\r\n""""";1\r\n\r\n"7";at  ok;0',
            encoding,
        )
        for encoding in ("utf-8-sig", "utf-16", "cp1252")
    ]
    + [
        ("t.tsv", 'text\tlabel\n"It is 5 in\t1\n', 'text\tlabel\n"It is  in\t1\n', "utf-8"),
        ("t.txt", "Pay 5, now\n\n  it&#39;s 6\n", "Pay , now\n\n  it&#39;s \n", "utf-8"),
        ("t.txt", "__label__1 Pay 1 now\n", "__label__1 Pay  now\n", "utf-8"),
        (
            "t.jsonl",
            '{"n": 1, "a": {"text": "é 1 x"}}\n',
            '{"n": 1, "a": {"text": "é  x"}}\n',
            "utf-8",
        ),
        ("t.json", '[{"text": "a 1 x", "n": 2}]', '[{"text": "a  x", "n": 2}]', "utf-8"),
    ],
)
def test_all_but_the_numbers_stays_as_it_was(here, numbench, name, before, after, encoding):
    Path(name).write_bytes(before.encode(encoding))
    done = numbench("rewrite", name, "--arm", "delete", "-o", f"new.{name}")
    assert done.status == 0 and Path(f"new.{name}").read_bytes() == after.encode(encoding), done


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_each_format_is_masked_and_augmented_as_the_transformer_does(here, numbench, suffix):
    table = TABLE.replace("=Call two\nof 5", "Call two\nof 5") if suffix == "xlsx" else TABLE
    write, read = {
        "csv": (lambda x: table.to_csv(x, index=False), lambda x: pd.read_csv(x, dtype=str)),
        "jsonl": (
            lambda x: table.to_json(x, orient="records", lines=True),
            lambda x: pd.read_json(x, lines=True, dtype=False),
        ),
        "parquet": (table.to_parquet, pd.read_parquet),
        "xlsx": (lambda x: table.to_excel(x, index=False), lambda x: pd.read_excel(x, dtype=str)),
    }[suffix]
    write(file := f"t.{suffix}")
    for arm in ("mask", "shuffle", "augment"):
        assert numbench("rewrite", file, "--arm", arm, "-o", f"{arm}.{suffix}").status == 0
    mask, shuffle, augment = (read(f"{x}.{suffix}") for x in ("mask", "shuffle", "augment"))
    assert list(mask["text"])[:2] == MASKED[:2] and list(mask["id"]) == list(table["id"])
    for arm, written in (("mask", mask), ("shuffle", shuffle)):
        rewriter = NumberRewriter(arm, text=["text"])
        assert rewriter.fit_transform(table).values.tolist() == written.values.tolist()
    rows = {*map(tuple, table.values), *map(tuple, shuffle.values)}
    assert sorted(map(tuple, augment.values)) == sorted(rows) and len(rows) > 3


def test_a_new_comma_is_quoted_and_held_out_rows_are_not_augmented(here, numbench):
    rows = "".join(f"Pay {at} now,{'test' if at % 2 else 'train'}\n" for at in range(20))
    Path("t.csv").write_text("text,split\n" + '"Pay 1,250 now",train\n' * 20 + rows)
    assert numbench("rewrite", "t.csv", "--arm", "augment", "-o", "new.csv").status == 0
    new = pd.read_csv("new.csv")
    assert {*new["split"]} == {"train", "test"} and (new["split"] == "test").sum() == 10
    assert new["text"].str.contains("1,250").sum() > 20
    assert numbench("rewrite", "t.csv", "-o", "t.csv").refuses("is an input")
    assert numbench("rewrite", "t.csv", "-o", "new.json").refuses("'.csv'")


def test_a_text_is_served_as_it_was_trained_on():
    texts = list(TABLE["text"])
    assert NumberRewriter().fit_transform(pd.Series(texts)) == MASKED
    rewriter = NumberRewriter("shuffle")
    trained = rewriter.fit_transform(texts)
    assert [pickle.loads(pickle.dumps(rewriter)).transform([x])[0] for x in texts] == trained


@pytest.mark.parametrize("arm", ["num", "mask"])
def test_an_exported_classifier_gives_its_cells_labels(finished, numbench, arm):
    assert numbench("export", f"animals/{arm}", "-o", "model").status == 0
    theirs = transformers.pipeline("text-classification", "model", device="cpu")
    texts = pd.read_parquet(f"data/examples/masking/animals/{arm}.parquet").set_index("id")["text"]
    cell = pd.read_parquet(f"predictions/masking/animals/{arm}__small/{arm}_on_{arm}.seed0.parquet")
    assert [x["label"] for x in theirs(list(texts[cell["id"]]))] == list(cell["pred"])
    assert cell["pred"].nunique() > 1
    assert numbench("export", f"animals/{arm}", "-o", "model").refuses("new or empty")
    assert numbench("export", "who/num", "-o", "reader").refuses("no classifier")


@pytest.mark.slow
def test_the_docs_case_from_start_to_end(here, reference, numbench):
    page = (ROOT / "docs/manual/mending.md").read_text()
    Path("spam.csv").symlink_to(next((reference / "messy").glob("*spam*")))
    Path("train.py").write_text(*re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    commands = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines()
    printed = ""
    for program, *arguments in (shlex.split(line, comments=True) for line in commands[:4]):
        if program == "python":
            call(program, *arguments)
        else:
            done = numbench(*arguments)
            assert done.status == 0, done
            printed += done.out
    for quoted in re.findall(r"^> (.*)", page, re.MULTILINE):
        assert quoted in printed
    gate = shlex.split(commands[3])[1:]
    assert numbench(*(x.replace("new.", "old.") for x in gate)).status == 1
    assert numbench(*gate[:-1], 99.9).status == 1
