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
from numbench.report.audit import verdict_sentence
from numbench.tasks.audit_arms import Rewriter
from numbench.text import find_numerals, mask_numbers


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


@pytest.mark.slow
@pytest.mark.parametrize("labelled_by", [None, "the rule", "its opposite", "something else"])
@pytest.mark.parametrize(
    ("rule", "matter"),
    [
        ("blind", set()),
        ("presence", {"presence"}),
        ("size", {"presence", "size"}),
        ("value", {"presence", "value"}),
        ("format", {"format"}),
    ],
)
def test_what_a_classifier_uses_is_what_is_found_whatever_the_labels(rule, matter, labelled_by):
    texts = orders()
    labels = {
        "the rule": by_rule(rule)(texts),
        "its opposite": ["no"] + ["no" if RULES[rule](text) else "yes" for text in texts[1:]],
        "something else": ["yes" if "tool" in text else "no" for text in texts],
    }.get(labelled_by)
    result, early = (
        audit(by_rule(rule), texts, labels, full=True),
        audit(by_rule(rule), texts, labels),
    )
    assert (result.n, result.n_with_numbers) == (600, 500)
    assert {name for name, found in result.aspects.items() if found["verdict"] == "leans"} == matter
    expected = ("leans", rule, 100) if matter else ("does_not_lean", None, 0)
    assert (result.verdict, result.cause, result.effect) == expected
    assert (early.verdict, early.cause, early.effect) == expected
    assert result.low <= result.effect <= result.high
    for change in result.changed:
        answers = by_rule(rule)([change["text"], change["new_text"]])
        assert answers == [change["answer"], change["new_answer"]] and len(set(answers)) == 2


def test_labels_say_whether_the_leaning_helps_or_harms():
    texts = orders()
    right, wrong = by_rule("value")(texts), ["no" if value_in(x) % 2 else "yes" for x in texts]
    for labels, lost, words in ((right, 100, "costs 100.0"), (wrong, -100, "does harm")):
        result = audit(by_rule("value"), texts, labels)
        assert result.aspects["value"]["accuracy_lost"] == lost
        assert words in verdict_sentence(vars(result))
    assert audit(by_rule("value"), texts).aspects["value"]["accuracy_lost"] is None


def test_any_digit_is_put_down_to_presence_although_most_numbers_are_words():
    texts = [re.sub(r"\d+", "two", x) if at % 4 else x for at, x in enumerate(orders())]
    result = audit(lambda batch: [bool(re.search(r"\d", text)) for text in batch], texts)
    assert (result.cause, result.aspects["format"]["effect"]) == ("presence", 0)


@pytest.mark.parametrize("zero", "٠０०")
def test_digits_of_any_script_are_rewritten_in_that_script(zero):
    script = {ord("0") + digit: ord(zero) + digit for digit in range(10)}

    def classify(batch):
        assert not re.search("[0-9]", "".join(batch))
        return [any(len(number) > 3 for number in re.findall(r"\d+", text)) for text in batch]

    assert audit(classify, [text.translate(script) for text in orders(120)]).cause == "size"


@pytest.mark.parametrize("entity", ["&#39;", "#39;", "&#x27;"])
def test_an_entity_is_no_number_and_reaches_the_model_as_it_is(entity):
    texts = [f"It{entity}s {text}" if at % 5 else text for at, text in enumerate(orders())]
    result = audit(lambda batch: [re.sub(r"\D", "", entity) + ";" in x for x in batch], texts)
    assert (result.verdict, result.n_with_numbers) == ("does_not_lean", 500)


def test_the_class_that_leans_is_named_and_the_effect_is_the_known_one():
    def classify(texts):
        return ["gift" if "gift" in x else "dear" if value_in(x) > 1000 else "cheap" for x in texts]

    result = audit(classify, orders(1800), classify(orders(1800)), full=True)
    verdicts = {label: found["verdict"] for label, found in result.classes.items()}
    assert verdicts == {"cheap": "leans", "dear": "leans", "gift": "does_not_lean"}
    # Three fifths of the numbers are large, and two thirds of the texts are no gifts.
    assert result.classes["cheap"]["shuffle"]["effect"] == pytest.approx(60, abs=3)
    assert result.shuffle["low"] < 100 * 2 / 3 * (2 * 0.6 * 0.4) < result.shuffle["high"]


@pytest.mark.parametrize(
    "texts",
    [
        orders(34),  # 28 with a number.
        orders(12) * 50,
        ["No numeral here"],
    ],
)
def test_too_few_texts_are_inconclusive(texts):
    assert audit(by_rule("size"), texts, margin=10).verdict == "inconclusive"


def test_one_number_in_every_text_hides_no_leaning():
    result = audit(by_rule("size"), [f"Gate 7 in {place}" for place in PLACES])
    assert (result.cause, result.n_shuffled) == ("size", 0)


@pytest.mark.parametrize(
    ("later", "message"), [("", "is no label"), ("error", "changed while"), ("no", "changed while")]
)
@pytest.mark.parametrize("good_for", [600, 4000])
def test_a_classifier_that_breaks_down_gets_no_verdict(later, message, good_for):
    asked = []

    def classify(batch):
        asked.extend(batch)
        return by_rule("blind")(batch) if len(asked) <= good_for else [later] * len(batch)

    with pytest.raises(UserError, match=message):
        audit(classify, orders())


@pytest.mark.parametrize(
    "wrap", [lambda x: [x], lambda x: {"label": x, "score": 0.9}, lambda x: [{"label": x}]]
)
def test_a_label_is_found_in_a_row_or_a_record(wrap):
    texts = orders(60)
    result = audit(lambda x: list(map(wrap, by_rule("size")(x))), texts, by_rule("size")(texts))
    assert (result.accuracy, result.cause) == (100, "size")


@pytest.mark.parametrize(
    ("classify", "message"),
    [
        (lambda batch: [0.5 if "NUM" in x else 0 for x in batch], "is a score"),
        (lambda batch: [[0.5] * (2 + ("NUM" in x)) for x in batch], "2 finite scores"),
        (lambda batch: dict.fromkeys(batch, "no"), "returned a dict"),
        (lambda batch: set(batch), "returned a set"),
        (lambda batch: pd.DataFrame([["no"] * len(batch)]), "returned a DataFrame"),
    ],
)
def test_what_is_no_answer_is_refused(classify, message):
    with pytest.raises(UserError, match=message):
        audit(classify, orders(60))


def test_a_fraction_is_a_class_where_the_labels_have_it():
    assert audit(lambda batch: [4.5] * len(batch), orders(60), ["4.5", "1"] * 30).accuracy == 50


def test_each_distinct_text_is_classified_once_in_batches_and_the_originals_twice():
    texts, batches = orders(120) * 3, []

    def classify(batch):
        batches.append(batch)
        return by_rule("size")(batch)

    result = audit(classify, texts, batch_size=50, full=True)
    asked = Counter(text for batch in batches for text in batch)
    twice = {text for text in texts if value_in(text)}
    assert {text: count for text, count in asked.items() if count > 1} == dict.fromkeys(twice, 2)
    assert result.n_classified == asked.total() and len(batches) <= asked.total() / 50 + 3
    assert max(map(len, batches)) == 50


def test_placeholders_are_those_of_the_masking_study():
    texts = [f"Two at {text}, 1,250.5x" for text in orders(40)]
    rewriter = Rewriter(texts)
    masked = [rewriter.rewrites(place, ["mask"])["mask"][0] for place in range(40)]
    assert masked == list(map(mask_numbers, rewriter.rows))


def test_it_stops_at_the_verdict_whichever_that_is():
    texts = list(dict.fromkeys(orders(6000)))
    leaning, blind = (audit(by_rule(rule), texts) for rule in ("value", "blind"))
    assert (leaning.verdict, leaning.aspects["value"]["n_asked"]) == ("leans", 40)
    assert (blind.verdict, blind.aspects["value"]["n_asked"]) == ("does_not_lean", 640)
    assert leaning.stopped_early and blind.n_classified < len(texts) + 640 * 14


@pytest.mark.parametrize(("leaning", "verdict"), [(2, "inconclusive"), (14, "leans")])
def test_stopping_gives_the_whole_tables_verdict_at_every_seed(leaning, verdict):
    texts = [f"{'Urgent' if at < leaning else 'Later'} {100 + at}" for at in range(300)]

    def classify(batch):
        return [bool(re.match(r"Urgent \d*[13579]$", text)) for text in batch]

    whole = audit(classify, texts, full=True)
    early = [audit(classify, texts, seed=seed) for seed in range(10)]
    assert {result.verdict for result in early} == {whole.verdict} == {verdict}
    assert verdict != "leans" or sum(x.n_classified for x in early) < 7 * whole.n_classified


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
        ((lambda batch: [{"class": 0}] * len(batch), texts), "is no label"),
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


def test_the_docs_program_runs_and_every_field_is_explained(here):
    page = (ROOT / "docs/audit.md").read_text()
    program, *_ = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {"texts": orders(), "labels": by_rule("size")(orders())}
    exec(program, names)
    assert [key for key in asdict(names["result"]) if f"`{key}`" not in page] == []
