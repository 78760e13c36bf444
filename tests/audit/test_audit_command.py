"""The command `numbench audit`, and the same verdict in the pipeline."""

import re
import sys
from pathlib import Path

import pandas as pd
import pytest
import torch
import transformers
from helpers.orders import RULES, orders
from helpers.support import (
    PLACES,
    animal_rows,
    editing_params,
    load,
    ready_to_train,
    run_reports,
    run_stage,
    write_csv,
)

from numbench.audit.rewrites import Rewriter

FILTER = """
import re
def by_size(texts):
    print("working")
    return [f"LABEL_{int(bool(re.search('[0-9]{4}', text)))}" for text in texts]
def loud(texts):
    return [label + chr(27) + "[31m" for label in by_size(texts)]
def broken(texts):
    return 1 / 0
def quits(texts):
    raise SystemExit(0)
def quits_later(texts):
    yield "ham"
    raise SystemExit(1)
"""
MAP = ("--map", "LABEL_0=ham,LABEL_1=spam")


@pytest.fixture
def tickets(here, monkeypatch):
    monkeypatch.delitem(sys.modules, "own_filter", raising=False)
    monkeypatch.syspath_prepend(here)
    Path("own_filter.py").write_text(FILTER)
    texts = [f"{text} <script>alert()</script> \x1b[m" for text in orders(120)]
    labels = ["spam" if RULES["size"](text) else "ham" for text in texts]
    return write_csv(
        "tickets.csv", [("text", "label"), *zip(texts, labels, strict=True), ("", "ham")]
    )


def test_the_command_prints_reports_and_can_fail(tickets, numbench):
    command = "audit", "own_filter:by_size", tickets
    assert numbench(*command).refuses("--map LABEL_0=ham")
    done = numbench(*command, *MAP, "--report", "audit.html", "--fail-on", "leans")
    assert done.status == 1 and done.out.startswith("The model leans on numbers: ")
    assert "For spam: their size, format and presence." in done.out and "no text" in done.err
    assert re.search(r"before \[spam\] Pay \d{4} .*\n  after  \[ham\] Pay \d ", done.out)
    page = Path("audit.html").read_text()
    assert "\x1b" not in done.out and page.count("<script") == 1 and "&lt;script&gt;" in page
    assert 'src="data:image/png' in page and not re.search(r'(src|href)="(?!#|data:)', page)
    found = numbench(*command, *MAP, "--json", "--fail-on", "inconclusive").json
    assert (found["verdict"], found["n"], found["arms"]["num"]["accuracy"]) == ("leans", 120, 100)
    unlabelled = numbench(*command, "--label", "none", "--json").json
    assert unlabelled["cause"] == found["cause"] == "size" and unlabelled["effect"] == 100
    Path("words.txt").write_text("No numeral here.\nNor here.\n")
    none = numbench("audit", "own_filter:by_size", "words.txt", "--report", "none.html")
    assert none.status == 0 and "0 of the 2 texts hold one" in none.out


def test_a_labels_escape_codes_do_not_reach_the_terminal(tickets, numbench):
    done = numbench("audit", "own_filter:loud", tickets, "--label", "none")
    assert "\\x1b[31m" in done.out and "\x1b" not in done.out + done.err


def test_the_commands_mistakes_get_one_message_each(tickets, numbench, encoder):
    Path("notes.html").write_text("<p>Mine</p>")
    for arguments, words in (
        (("own_filter:broken", tickets), "failed with ZeroDivisionError"),
        (("own_filter:quits", tickets, "--fail-on", "leans"), "failed with SystemExit"),
        (("own_filter:quits_later", tickets), "failed with SystemExit"),
        (("own_filter:by_size", tickets, *MAP, "--text", "label", "--text=label"), "twice"),
        (("own_filter:by_size", tickets, "--label", "none", "--map", "a=b"), "--map names a,"),
        (("own_filter:by_size", tickets, *MAP, "--report", "notes.html"), "notes.html"),
        (("own_filter:absent", tickets), "cannot import the model"),
        (("nobody/nothing", tickets), "cannot load the model"),
        ((encoder, tickets), "can only rank numerals"),
        (("own_filter:by_size", tickets, "--map", "spam"), "LABEL_1=spam"),
        (("own_filter:by_size", tickets, "--map", "LABEL_0=ham,LABEL_1=spma"), "ham, spma"),
        (("own_filter:by_size", tickets, "--report", tickets), ".html"),
        (("own_filter:by_size", tickets, "--margin", 0), "margin"),
    ):
        assert numbench("audit", *arguments).refuses(words)


def test_a_fault_of_numbenchs_own_does_not_exit_like_a_verdict(tickets, numbench, monkeypatch):
    monkeypatch.setattr(Rewriter, "rewrites", None)
    assert numbench("audit", "own_filter:by_size", tickets, *MAP).status == 2


def test_a_sequence_classifier_answers_as_it_does_by_itself(here, numbench, encoder):
    torch.manual_seed(1)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    texts = [f"{at} {place} " * (1 + at * 2) for at, place in enumerate(PLACES[:40])]

    @torch.no_grad()
    def logits(text):
        return model(**tokenizer(text, truncation=True, max_length=130, return_tensors="pt")).logits

    margins = torch.cat(list(map(logits, texts))).diff()[:, 0]
    model.classifier.bias.data[0] += margins.sort()[0][19:21].mean()  # So that both labels occur.
    for part in (model, tokenizer):
        part.save_pretrained("model")
    labels = ["spam" if logits(text).argmax() else "ham" for text in texts]
    write_csv("t.csv", [("text", "label"), *zip(texts, labels, strict=True)])
    assert numbench("audit", "model", "t.csv").refuses("LABEL_0, LABEL_1", "--map")
    assert labels.count("spam") == 20
    assert numbench("audit", "model", "t.csv", *MAP, "--map", "LABEL_2=x").refuses("LABEL_2")
    assert numbench("audit", "model", "t.csv", *MAP, "--json").json["accuracy"] == 100


def test_the_pipelines_verdict_is_the_audits(finished, numbench):
    test = pd.read_parquet("data/examples/masking/animals/num.parquet").query("split == 'test'")
    test[["text", "gold"]].to_csv("test.csv", header=["text", "label"], index=False)
    found = numbench("audit", "animals/num", "test.csv", "--json", "--full").json
    mended, claim = (each for each in load("tables/claims.json") if "audit" in each)
    assert (
        mended["audit"] == numbench("audit", "animals/mask", "test.csv", "--json").json["verdict"]
    )
    assert (claim["model"], mended["model"]) == ("num_on_num", "mask_on_num")
    assert claim["audit"] == found["verdict"] and claim["setting"]["corpus"] == "animals"
    assert [claim[key] for key in ("effect", "low", "high")] == [
        found[key] for key in ("effect", "low", "high")
    ]
    assert (
        found["arms"]["mask"]["accuracy"]
        == load("metrics/masking/animals/num_on_mask.json")["accuracy"]
    )
    assert numbench("audit", "who/num_on_num", "test.csv").refuses("is no classifier")
    file = "predictions/masking/animals/num__small/audit.seed0.parquet"
    stored = pd.read_parquet(file)
    older = stored.drop(
        columns=stored.filter(regex="^(value|size|format|delete|delete_words)_[0-9]").columns
    )
    older.assign(pred=stored["gold"], shuffle_1="", shuffle_2="").to_parquet(file)
    run_reports("tables")
    planted = load("tables/claims.json")[-1]
    assert planted["verdict"] == "supported" and planted["effect"] >= 40
    assert "no other rewrite was stored" in Path("tables/claims.md").read_text()


@pytest.mark.slow
def test_a_corpus_without_numbers_gets_no_verdict(here, encoder):
    ready_to_train(here, encoder)
    write_csv(
        "animals.csv", [("text", "label"), *((re.sub(r"\d", "", x), y) for x, y in animal_rows())]
    )
    with editing_params() as params:
        params["prediction"]["corpora"] = {}
        params["masking"] |= {"corpora": {"animals": {"epochs": 1}}, "train_arms": {"num": {}}}
    for stage in ("prepare file animals", "mask arms masking animals"):
        run_stage(*stage.split())
    run_stage("train", "arms", "masking", "animals", "num", "small", "0")
    run_stage("predict", "arms", "masking", "animals", "num", "small")
    run_reports("score", "tables")
    assert load("tables/claims.json") == []
