"""Audits of classifiers whose use of numbers is known by construction."""

import re
from collections import Counter
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from helpers.orders import RULES, orders, value_in
from helpers.support import PLACES, ROOT

from numbench.audit.rewrites import Rewriter
from numbench.audit.wording import verdict_sentence
from numbench.inference import audit
from numbench.io.errors import UserError
from numbench.text import mask_numbers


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
        assert words in verdict_sentence(result)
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


def test_a_model_that_goes_by_names_and_years_is_not_accused():
    texts = [f"The B2B unit in {x} filed a 10-K in 2006" for x in orders(400)]

    def is_well_formed(batch):
        return [bool(re.search(r"B2B .* 10-K in (\d{4})?$", text)) for text in batch]

    assert audit(is_well_formed, texts).verdict == "does_not_lean"


def test_a_shuffle_exposes_a_filter_that_goes_by_telephone_numbers():
    texts = [f"Call 0871872{1000 + at}" if at % 3 else x for at, x in enumerate(orders(200))]
    result = audit(lambda batch: [bool(re.search(r"\d{11}", x)) for x in batch], texts, full=True)
    assert result.shuffle["verdict"] == "leans"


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


@pytest.mark.parametrize(
    ("urgent", "later", "truth", "verdict"),
    [((500, 1), (100, 20), 20, "leans"), ((20, 20), (7600, 1), 5, "does_not_lean")],
)
def test_stopping_weighs_a_repeated_text_once(urgent, later, truth, verdict):
    kinds = {"Urgent": urgent, "Later": later}  # So many texts, each repeated so often.
    texts = [f"{x} {3000 + at}" for x, (n, times) in kinds.items() for at in [*range(n)] * times]

    def classify(batch):
        return [bool(re.match(r"Urgent \d*[13579]$", text)) for text in batch]

    result = audit(classify, texts, shuffles=1, margin=12)
    assert result.verdict == verdict and result.stopped_early
    assert result.aspects["value"]["low"] <= truth <= result.aspects["value"]["high"]


def test_a_sample_holds_repeated_and_single_texts_in_the_files_proportions():
    texts = [f"Rare {at}" for at in range(100)] + [f"Often {at}" for at in range(10)] * 10
    rewriters = [Rewriter(texts, seed=seed) for seed in range(40)]
    samples = np.array([rewriter.sample(30) for rewriter in rewriters])
    assert samples[:, :100].sum() / samples.sum() == pytest.approx(0.5, abs=0.04)
    assert rewriters[0].sample(110).all()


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


def test_the_docs_program_runs_and_every_field_is_explained(here):
    page = (ROOT / "docs/reference/audit.md").read_text()
    program, *_ = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    names = {"texts": orders(), "labels": by_rule("size")(orders())}
    exec(program, names)
    assert [key for key in asdict(names["result"]) if f"`{key}`" not in page] == []
