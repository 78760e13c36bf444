"""Audits of classifiers whose use of numbers is known by construction."""

import random
import re
import sys
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from support import (
    PLACES,
    ROOT,
    animal_rows,
    editing_params,
    load,
    ready_to_train,
    run_reports,
    run_stage,
    write_csv,
)

from numbench.inference import audit
from numbench.io.errors import UserError
from numbench.scoring.leaning import Measured, judge, measure_effect, measure_rate
from numbench.text import changes, find_numerals


def orders(count=600):
    """Half of the sums are above 1,000, a third are for gifts, and a sixth have no number."""
    draw, texts = random.Random(0), []
    for at in range(count):
        size = draw.randrange(2000, 9000) if at % 2 else draw.randrange(100, 900)
        what = f"{draw.choice(['gift', 'tool', 'book'])} from {' '.join(draw.sample(PLACES, 3))}"
        texts.append(f"A {what}" if at % 6 == 0 else f"Pay {size} for a {what}")
    return texts


def value_in(text):
    return next((numeral.value for numeral in find_numerals(text)), 0)


RULES = {
    "blind": lambda text: "gift" in text,
    "presence": lambda text: bool(find_numerals(text)),
    "size": lambda text: value_in(text) > 1000,
    "value": lambda text: value_in(text) % 2 == 1,
    "format": lambda text: bool(re.search(r"\d[,.]\d", text)),
}


def by_rule(name):
    return lambda texts: ["yes" if RULES[name](text) else "no" for text in texts]


@pytest.mark.parametrize("has_labels", [True, False])
@pytest.mark.parametrize(
    ("rule", "verdict", "matter"),
    [
        ("blind", "does_not_lean", set()),
        ("presence", "does_not_lean", {"presence"}),
        ("size", "leans", {"presence", "size"}),
        ("value", "leans", {"presence", "value"}),
        ("format", "does_not_lean", {"format"}),
    ],
)
def test_what_a_classifier_uses_is_what_is_found(rule, verdict, matter, has_labels):
    texts = orders()
    result = audit(by_rule(rule), texts, by_rule(rule)(texts) if has_labels else None)
    assert (result.verdict, result.n, result.n_with_numbers) == (verdict, 600, 500)
    assert {name for name, found in result.aspects.items() if found["verdict"] == "leans"} == matter
    assert result.arms["num"]["accuracy"] == (100 if has_labels else None)
    assert result.low < result.effect < result.high
    for change in result.changed:
        answers = by_rule(rule)([change["text"], change["new_text"]])
        assert answers == [change["answer"], change["new_answer"]] and len(set(answers)) == 2


def test_the_class_that_leans_is_named_and_the_effect_is_the_known_one():
    def classify(texts):
        return ["gift" if "gift" in x else "dear" if value_in(x) > 1000 else "cheap" for x in texts]

    result = audit(classify, orders(1800), classify(orders(1800)))
    verdicts = {label: found["verdict"] for label, found in result.classes.items()}
    assert verdicts == {"cheap": "leans", "dear": "leans", "gift": "does_not_lean"}
    # Three fifths of the numbers are large, and two thirds of the texts are no gifts.
    assert result.classes["cheap"]["effect"] == pytest.approx(60, abs=3)
    assert result.low < 100 * 2 / 3 * (2 * 0.6 * 0.4) < result.high


@pytest.mark.parametrize(
    "texts",
    [
        orders(34),  # 28 with a number.
        orders(12) * 50,
        [f"Gate 7 in {place}" for place in PLACES],  # Shuffling changes none.
        ["No numeral here"],
    ],
)
def test_too_few_texts_are_inconclusive(texts):
    assert audit(by_rule("size"), texts, margin=10).verdict == "inconclusive"


@pytest.mark.parametrize("has_labels", [True, False])
def test_a_noisy_but_blind_classifier_is_seldom_called_leaning(has_labels):
    texts, alarms = orders(48) + orders(6), 0
    labels = by_rule("blind")(texts) if has_labels else None
    for seed in range(200):
        draw = random.Random(seed)

        def noisy(texts, draw=draw):
            return ["yes" if ("gift" in text) != (draw.random() < 0.2) else "no" for text in texts]

        alarms += audit(noisy, texts, labels, seed=seed).verdict == "leans"
    assert alarms <= 10


def test_the_interval_covers_a_true_effect_and_noise_is_no_effect():
    draw, rows = np.random.default_rng(0), np.arange(2000)
    for size, lost, gained in ((60, 0.05, 0), (2000, 0.1, 0.1), (400, 0.3, 0.1)):
        trials = draw.choice([1, -1, 0], (400, size), p=[lost, gained, 1 - lost - gained])
        effects = [measure_effect(trial, rows[:size]) for trial in trials]
        assert np.mean([x.low <= 100 * (lost - gained) <= x.high for x in effects]) >= 0.93


def test_intervals_worked_by_hand():
    none = measure_effect(np.zeros(298), range(298))  # t(299) = 1.968 times sqrt(2) / 300.
    assert (none.value, none.p) == (0, 1) and none.high == pytest.approx(0.9277, abs=1e-3)
    assert measure_effect(np.zeros(596), [*range(298)] * 2) == none
    half = measure_rate(np.arange(96) % 2, range(96))  # t(99) = 1.984 times 0.5 / 10.
    assert (half.low, half.high) == pytest.approx((40.08, 59.92), abs=0.01)
    lost = np.arange(1000) < np.array([[10], [100], [190]])  # Seeds that disagree widen it.
    assert measure_effect(lost, range(1000)).low < 0 < measure_effect(lost[1], range(1000)).low


@pytest.mark.parametrize(
    ("figures", "texts", "expected"),
    [
        ((1.0, 0.1, 2), 30, "leans"),
        ((1.0, 0.1, 2), 29, "inconclusive"),
        ((0.9, 0.1, 2), 30, "inconclusive"),
        ((2.0, 0.0, 4), 30, "inconclusive"),
        ((0.5, 0.1, 0.9), 30, "does_not_lean"),
    ],
)
def test_the_rule(figures, texts, expected):
    assert judge(Measured(*figures, p=0.5), texts) == expected


@pytest.mark.parametrize("has_labels", [True, False])
def test_each_distinct_text_is_classified_once_in_batches(has_labels):
    texts, batches = orders(120) * 3, []

    def classify(batch):
        batches.append(batch)
        return by_rule("size")(batch)

    result = audit(classify, texts, by_rule("size")(texts) if has_labels else None, batch_size=50)
    asked = Counter(text for batch in batches for text in batch)
    twice = set() if has_labels else {text for text in texts if value_in(text)}
    assert {text: count for text, count in asked.items() if count > 1} == dict.fromkeys(twice, 2)
    assert result.n_classified == asked.total() and len(batches) <= asked.total() / 50 + 3
    assert max(map(len, batches)) == 50


def test_the_rewrites_worked_by_hand():
    text = "Two of 1,259 at .50, 07 or 90000"
    assert changes.nudge_values(text, 1) == "Three of 1,258 at .51, 08 or 90001"
    assert changes.nudge_values(text, -1) == "One of 1,258 at .51, 06 or 90001"
    assert changes.enlarge_values(text) == "Two thousand of 4,821,259 at 4820.50, 48207 or 48290000"
    assert changes.shrink_values(text) == "Two of 9 at .50, 7 or 0"
    assert changes.reformat_values(text) == "2 of 1259 at .500, 07.0 or 90,000"
    assert changes.delete_other_words("a 1 b 2") == " 1  2"


@given(st.lists(st.from_regex(r"[0-9]{1,8}(\.[0-9]{1,3})?|[1-9],[0-9]{3}", fullmatch=True)))
def test_each_rewrite_changes_only_its_own_aspect(numerals):
    def values(text):
        return np.array([numeral.value for numeral in find_numerals(text)])

    text = " and ".join(numerals)
    assert (values(changes.reformat_values(text)) == values(text)).all()
    assert (changes.reformat_values(text) != text) == bool(numerals)
    nudged = changes.nudge_values(text, 1)
    moved = abs(values(nudged) - values(text))
    assert re.sub(r"\d", "0", nudged) == re.sub(r"\d", "0", text) and all(
        (moved > 0) & (moved <= 1)
    )
    assert (values(changes.enlarge_values(text)) > 10 * values(text)).all()
    assert (values(changes.shrink_values(text)) < 10).all()


def test_labels_match_whatever_their_type_or_case_and_a_mismatch_is_refused():
    texts = orders(60)
    truth = [int(RULES["size"](text)) for text in texts]

    def classify(batch):
        return np.array([float(RULES["size"](text)) for text in batch])

    assert audit(classify, pd.Series(texts), np.array(truth)).accuracy == 100
    assert (
        audit(by_rule("size"), texts, [x.upper() for x in by_rule("size")(texts)]).accuracy == 100
    )
    with pytest.raises(UserError, match="answers no, yes, but the labels are 0, 1"):
        audit(by_rule("size"), texts, truth)
    assert audit(by_rule("size"), texts, truth, label_map={"no": 0, "yes": 1}).accuracy == 100
    assert audit(by_rule("size"), texts, ["yes"] * 60).accuracy == 50  # A file of one class.
    assert audit(lambda batch: [0] * len(batch), texts, truth).accuracy == 50
    for arguments, message in (
        ((lambda batch: [0], texts), "1 answers to 60 texts"),
        ((lambda batch: [{"label": 0}] * len(batch), texts), "is no label"),
        ((classify, texts, truth[1:]), "60 texts and 59 labels"),
        ((classify, texts, [float("nan")] * 60), "is no label"),
        ((classify, "one text"), "list of strings"),
    ):
        with pytest.raises(UserError, match=message):
            audit(*arguments)


FILTER = """
import re
def by_size(texts):
    print("working")
    return [f"LABEL_{int(bool(re.search('[0-9]{4}', text)))}" for text in texts]
def broken(texts):
    return 1 / 0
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
    assert "For spam: their presence, size and format." in done.out and "no text" in done.err
    assert re.search(r"before \[ham\] Pay \d{3} .*\n  after  \[spam\] Pay \d{4} ", done.out)
    page = Path("audit.html").read_text()
    assert "\x1b" not in done.out and "<script" not in page and "&lt;script&gt;" in page
    assert 'src="data:image/png' in page and not re.search(r'(src|href)="(?!data:)', page)
    found = numbench(*command, *MAP, "--json", "--fail-on", "inconclusive").json
    assert (found["verdict"], found["n"], found["arms"]["num"]["accuracy"]) == ("leans", 120, 100)
    unlabelled = numbench(*command, "--label", "none", "--json").json
    assert unlabelled["arms"]["shuffle"]["flipped"] == found["effect"] == unlabelled["effect"]
    Path("words.txt").write_text("No numeral here.\nNor here.\n")
    none = numbench("audit", "own_filter:by_size", "words.txt", "--report", "none.html")
    assert none.status == 0 and "0 of the 2 texts hold one" in none.out


def test_the_commands_mistakes_get_one_message_each(tickets, numbench, encoder):
    for arguments, words in (
        (("own_filter:broken", tickets), "failed with ZeroDivisionError"),
        (("own_filter:absent", tickets), "cannot import the classifier"),
        (("nobody/nothing", tickets), "cannot load the model"),
        ((encoder, tickets), "not a sequence classifier"),
        (("own_filter:by_size", tickets, "--map", "spam"), "LABEL_1=spam"),
        (("own_filter:by_size", tickets, "--map", "LABEL_0=ham,LABEL_1=spma"), "ham, spma"),
        (("own_filter:by_size", tickets, "--report", tickets), ".html"),
        (("own_filter:by_size", tickets, "--margin", 0), "margin"),
    ):
        assert numbench("audit", *arguments).refuses(words)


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
    assert numbench("audit", "model", "t.csv", *MAP, "--json").json["accuracy"] == 100


def test_the_pipelines_verdict_is_the_audits(finished, numbench):
    test = pd.read_parquet("data/examples/masking/animals/num.parquet").query("split == 'test'")
    test[["text", "gold"]].to_csv("test.csv", header=["text", "label"], index=False)
    found = numbench("audit", "animals/num", "test.csv", "--json").json
    (claim,) = (each for each in load("tables/claims.json") if "audit" in each)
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
    stored.assign(pred=stored["gold"], shuffle_1="", shuffle_2="").to_parquet(file)
    run_reports("tables")
    planted = load("tables/claims.json")[-1]
    assert planted["verdict"] == "supported" and planted["effect"] >= 40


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


def test_the_docs_program_runs_and_every_field_is_explained(here):
    page = (ROOT / "docs/audit.md").read_text()
    (program,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {"texts": orders(), "labels": by_rule("size")(orders())}
    exec(program, names)
    assert [key for key in asdict(names["result"]) if f"`{key}`" not in page] == []
