"""Audits of each kind of model, whose use of numbers is known by construction."""

import json
import operator
import random
import re
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from helpers.chat_server import completion, prompt_of
from helpers.small_models import make_causal, make_classifier
from helpers.support import PLACES, write_csv
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

from numbench.audit.wording import verdict_sentence
from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.inference import NumberRewriter, audit
from numbench.tasks.inputs import fields_named

THINGS = ["gift", "tool"]
DRAW = random.Random(0)
TEXTS = [
    f"Pay {DRAW.randrange(100, 1900)} for a {DRAW.choice(THINGS)} in {DRAW.choice(PLACES)}"
    for _ in range(330)
]
KINDS = ["gift" if "gift" in text else "tool" for text in TEXTS]
WORDS, DIGITS = r"[a-z]{3,}", r"\d{4,}|[a-z]{3,}"  # What a vectoriser sees.


def numbers(text):
    return [int(x) for x in re.findall(r"\d+", text)]


def is_large(text):
    return max(numbers(text), default=0) > 1000


@pytest.mark.parametrize(
    ("gives", "answer"),
    [
        ("score", lambda text, flag: flag + 0.5 + 1e-9 * len(text)),
        ("score", lambda text, flag: str(flag / 4 + 0.1)),
        ("score", lambda text, flag: np.array([0.9, 0.1] if flag else [0.2, 0.8], np.float32)),
        ("labels", lambda text, flag: random.sample(["a", "b", "c"], 3) if flag else []),
        ("labels", lambda text, flag: [1, int(flag), 1 - int(flag)]),
        ("labels", lambda text, flag: ["a", "b"] if flag else ["b", "a"]),
        ("label", lambda text, flag: [{"label": "a", "score": 0.5}, {"label": "b", "score": flag}]),
    ],
)
def test_scores_and_several_labels(gives, answer):
    blind = audit(lambda batch: [answer(x, "gift" in x) for x in batch], TEXTS)
    leaning = audit(lambda batch: [answer(x, is_large(x)) for x in batch], TEXTS)
    assert (blind.gives, blind.verdict, leaning.cause) == (gives, "does_not_lean", "size")


def test_a_score_has_changed_once_it_moves_by_a_tenth_of_the_spread():
    def scorer(step):
        return lambda batch: [10 * ("gift" in x) + step * is_large(x) for x in batch]

    small, large = (audit(scorer(step), TEXTS) for step in (0.45, 0.55))
    assert small.tolerance == pytest.approx(0.5, abs=0.01) and small.accuracy is None
    assert (small.verdict, large.verdict) == ("does_not_lean", "leans")
    assert audit(scorer(0.55), TEXTS, tolerance=1).verdict == "does_not_lean"


def test_a_set_of_labels_is_right_in_any_order(own, numbench):
    rows = [(x, json.dumps(["large", "Gift"] if is_large(x) else ["Gift"])) for x in TEXTS]
    write_csv("t.csv", [("text", "labels"), *rows])
    assert numbench("audit", "own_models:tags", "t.csv", "--json").json["accuracy"] == 100
    with pytest.raises(ValueError, match="answers 0, 1, but the labels are gift, tool"):
        audit(lambda batch: [[0, 1]] * len(batch), TEXTS, KINDS)


OWN = """
import re
def numbers(text):
    return [int(x) for x in re.findall("[0-9]+", text)]
def entails(rows):
    return ["yes" if numbers(a)[0] >= numbers(b)[0] else "no" for a, b in rows]
def guesses(rows):
    return ["yes" if numbers(row["premise"])[0] > 50 else "no" for row in rows]
def any_digit(rows):
    return [bool(numbers(" ".join(row))) for row in rows]
def reads(rows):
    return [re.search(r"(\\S+) " + row["question"].split()[2], row["context"])[1] for row in rows]
SEEN = {}
def remembers(rows):
    keys = [re.sub("[0-9,]", "", row["context"]) for row in rows]
    return [SEEN.setdefault(key, answer) for key, answer in zip(keys, reads(rows))]
def tags(texts):
    return [["gift", "large"] if max(numbers(x), default=0) > 1000 else ["gift"] for x in texts]
"""


@pytest.fixture
def own(here, monkeypatch):
    monkeypatch.delitem(sys.modules, "own_models", raising=False)
    monkeypatch.syspath_prepend(here)
    Path("own_models.py").write_text(OWN)


def test_a_perfect_entailment_model_passes_and_one_that_guesses_does_not(own, numbench):
    sizes = [(x, x + DRAW.choice([-1, 0, 0, 1])) for x in range(2, 90) for _ in range(12)]
    rows = [
        (f"{DRAW.choice(PLACES)} has {a} cats", f"At least {b}", "yes" if a >= b else "no")
        for a, b in sizes
    ]
    write_csv("t.csv", [("premise", "hypothesis", "label"), *rows])
    good = numbench("audit", "own_models:entails", "t.csv", "--json").json
    assert (good["verdict"], good["arms"]["order"]["accuracy"]) == ("does_not_lean", 100)
    assert good["follows"]["is_shown"] and good["arms"]["exchange"]["accuracy"] is None
    both = "--text", "premise", "--text", "hypothesis"
    done = numbench("audit", "own_models:guesses", "t.csv", *both, "--report", "page.html")
    assert "leans on numbers: when the numbers change but keep their order" in done.out


def test_columns_whose_numbers_decide_nothing_get_every_rewrite(own, numbench):
    write_csv("t.csv", [("subject", "body"), *(("Your order", text) for text in TEXTS)])
    command = "audit", "own_models:any_digit", "t.csv", "--text", "subject", "--text", "body"
    assert numbench(*command, "--json").json["cause"] == "presence"
    assert numbench(*command, "--json", "--numbers-decide").json["cause"] is None


@pytest.mark.parametrize("arm", ["delete", "mask"])
@pytest.mark.parametrize("full", [False, True])
def test_where_the_numbers_decide_a_model_that_is_blind_to_them_is_not_cleared(arm, full):
    rows = [(f"{x} has {at * 70:,} cats", f"At least {2 + at % 9}") for at, x in enumerate(PLACES)]
    rows = [(premise, f"{claim} in {x}") for premise, claim in rows for x in PLACES[:8]]

    def mended(batch):  # It follows all that it can still see.
        return [len(x) % 2 for x in NumberRewriter(arm).transform([x for x, _ in batch])]

    result = audit(mended, rows, numbers_decide=True, full=full)
    assert (result.verdict, result.doubt) == ("inconclusive", "does_not_follow")
    assert result.aspects["order"]["verdict"] == "does_not_lean" and result.follows["effect"] == 0
    assert "may be blind to them" in verdict_sentence(result)


@pytest.mark.parametrize("operation", [operator.add, operator.mul, operator.floordiv])
def test_a_perfect_calculator_passes(operation):
    texts = [f"Take {7 * at} and 7" for at in range(300, 610)]
    result = audit(lambda batch: [str(operation(*numbers(x))) for x in batch], texts, gives="text")
    assert result.verdict == "does_not_lean"


def test_a_model_that_tells_equal_numbers_from_others_follows_them():
    rows = [(f"{at} cats", f"Exactly {at}") for at in range(2, 320)]
    result = audit(lambda batch: [numbers(a) == numbers(b) for a, b in batch], rows)
    assert (result.verdict, result.follows["is_shown"]) == ("does_not_lean", True)
    assert result.arms["exchange"]["n"] == 40


def test_a_perfect_question_answerer_passes_and_one_that_remembers_does_not(own, numbench):
    rows = [
        ("How many cats here?", f"{' '.join(DRAW.sample(PLACES, 3))}: {x:,} cats, 7 dogs", x)
        for x in range(800, 1130)
    ]
    write_csv("t.csv", [("question", "context", "answer"), *rows])
    good = numbench("audit", "own_models:reads", "t.csv", "--json").json
    assert (good["verdict"], good["gives"]) == ("does_not_lean", "text")
    assert good["accuracy"] == good["arms"]["order"]["accuracy"] == 100
    bad = numbench("audit", "own_models:remembers", "t.csv", "--json").json
    assert (bad["verdict"], bad["arms"]["order"]["accuracy"]) == ("leans", 0)


def test_a_saved_estimator_over_texts_or_a_table(here, numbench):
    table = pd.DataFrame({"note": TEXTS, "age": range(330), "shop": "a", "kind": KINDS})
    table.to_csv("t.csv", index=False)
    columns = ColumnTransformer(
        [("words", CountVectorizer(token_pattern=WORDS), "note"), ("age", "passthrough", ["age"])]
    )
    over_table = make_pipeline(columns, LogisticRegression(max_iter=1000))
    joblib.dump(over_table.fit(table[["age", "note"]], KINDS), "table.joblib")
    found = numbench("audit", "table.joblib", "t.csv", "--json").json
    assert (found["verdict"], found["accuracy"]) == ("does_not_lean", 100)
    assert audit(over_table, table, KINDS).verdict == "does_not_lean"
    scores = numbench("audit", "table.joblib", "t.csv", "--json", "--gives", "score").json
    assert (scores["gives"], scores["verdict"]) == ("score", "does_not_lean")
    table.drop(columns="age").to_csv("short.csv", index=False)
    assert numbench("audit", "table.joblib", "short.csv").refuses("no column 'age'")
    regressor = make_pipeline(CountVectorizer(token_pattern=DIGITS), LinearRegression())
    joblib.dump(regressor.fit(TEXTS, list(map(is_large, TEXTS))), "price.joblib")
    assert numbench("audit", "price.joblib", "t.csv", "--json").json["verdict"] == "leans"
    joblib.dump(LogisticRegression().fit(np.eye(2), [0, 1]), "bare.joblib")
    Path("damaged.joblib").write_text("no pickle")
    for name in ("bare.joblib", "damaged.joblib", "absent.joblib"):
        done = numbench("audit", name, "t.csv")
        assert done.refuses(name) and len(done.err) < 600


@pytest.mark.parametrize(
    ("settings", "gives"),
    [
        ({}, "label"),
        ({"num_labels": 1}, "score"),
        ({"problem_type": "multi_label_classification"}, "labels"),
    ],
)
def test_a_pipeline_is_audited_as_its_folder_is(here, numbench, settings, gives):
    folder, texts = make_classifier(here / "model", "bert"), [f"dog {x} " * 30 for x in range(35)]
    auto = transformers.AutoModelForSequenceClassification
    auto.from_pretrained(folder, ignore_mismatched_sizes=True, **settings).save_pretrained(folder)
    Path("t.txt").write_text("\n".join(texts))
    found = numbench("audit", folder, "t.txt", "--json").json
    theirs = transformers.pipeline("text-classification", str(folder), device="cpu")
    passed = audit(theirs, [text.strip() for text in texts])
    assert (passed.gives, passed.arms) == (gives, found["arms"])


def test_a_pair_is_given_to_a_classifier_as_one(here):
    folder = str(make_classifier(here / "model", "bert"))
    pairs = [(f"The dog has {at}", "crab " * at) for at in range(1, 10)]
    theirs = transformers.pipeline("text-classification", folder, device="cpu")
    expected = [theirs({"text": a, "text_pair": b})["label"] for a, b in pairs]
    rows = list(map(fields_named(("a", "b"), ("a", "b")), pairs))
    assert find_model(ModelEntry(model=folder)).load("predict")(rows) == expected


def test_a_question_answerer_reads_a_long_context_whole(here):
    folder = make_classifier(here / "model", "bert")
    transformers.AutoModelForQuestionAnswering.from_pretrained(
        folder, num_labels=2
    ).save_pretrained(folder)
    reader = find_model(ModelEntry(model=str(folder))).load("predict")
    seven = transformers.AutoTokenizer.from_pretrained(folder).convert_tokens_to_ids("7")

    def points_at_seven(_, __, given, output):
        output.start_logits = output.end_logits = (given["input_ids"] == seven).to(torch.float32)

    reader._model.register_forward_hook(points_at_seven, with_kwargs=True)
    make = fields_named(("context", "question"), ("context", "question"))
    assert reader([make(("dog 4 " * 60 + "7 legs", "The dog"))]) == ["7"]


def test_a_language_model_with_a_prompt(here, served, numbench):
    write_csv("t.csv", [("id", "my text", "label"), *zip(range(330), TEXTS, KINDS, strict=True)])
    Path("prompt.txt").write_text('Order {id}: {my text}\nAs {"kind": "..."}')
    command = "audit", "llm", "t.csv", "--url", served.url, "--prompt", "prompt.txt", "--json"

    def reply(request):
        text = re.fullmatch(r'Order \d+: (.*)\nAs \{"kind": "..."\}', prompt_of(request))[1]
        return completion("<think>tool?</think>Not a tool." if is_large(text) else "A **Tool**.")

    served.reply = reply
    done = numbench(*command)
    right = np.mean([is_large(text) == ("gift" in text) for text in TEXTS])
    assert (done.json["cause"], done.json["accuracy"]) == ("size", pytest.approx(100 * right, 1e-4))
    most = re.search(r"at most ([\d,]+) requests", done.err)[1]
    assert len(served.requests) < 1000 < int(most.replace(",", "")) == 330 * 17
    assert numbench(*command[:5]).refuses("--prompt")
    Path("prompt.txt").write_text("Is {txet} a gift?")
    assert numbench(*command).refuses("no column 'txet'")


def test_a_local_language_model_is_asked_the_same_way(here, numbench):
    model = make_causal(Path("causal"), "llama", steps=150)
    Path("t.txt").write_text("\n".join(f"The dog has {at}" for at in range(5)))
    Path("prompt.txt").write_text("{text}")
    found = numbench("audit", model, "t.txt", "--prompt", "prompt.txt", "--json").json
    assert (found["verdict"], found["n_with_numbers"]) == ("inconclusive", 5)
    assert numbench("audit", model, "t.txt").refuses("--prompt")


def test_two_models_are_paired_on_the_same_rewrites():
    def old(batch):
        return ["gift" if is_large(text) else "tool" for text in batch]

    def new(batch):
        return ["GIFT" if "gift" in text else "other" for text in batch]

    result = audit(new, TEXTS, KINDS, against=old, label_map={"other": "tool"})
    found = result.against
    assert (result.verdict, found["verdict"], result.accuracy) == ("does_not_lean", "leans", 100)
    assert found["accuracy_change"] == pytest.approx(100 - found["accuracy"], abs=1e-3)
    assert found["accuracy_change_low"] < found["accuracy_change"] < found["accuracy_change_high"]
    size = found["leaning"]["size"]
    assert (size["effect"], size["change"]) == (100, -100) and size["change_high"] < -95
