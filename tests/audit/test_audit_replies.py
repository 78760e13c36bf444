"""Audits of prompted models, whose replies hold more, or less, than an answer."""

import re
from collections import Counter

import pytest
from helpers.orders import RULES, orders

from numbench.audit.answers import NO_ANSWER
from numbench.audit.auditing import AuditOptions, run_audit
from numbench.audit.prompted import Preambles, label_in, prompted_model
from numbench.audit.wording import verdict_sentence
from numbench.backends.model import Model
from numbench.io.errors import UserError
from numbench.runs.runner import Runner
from numbench.tasks.inputs import fields_named
from numbench.tasks.prompt import Reply

TEXTS = orders(400)
THINKING = Reply("<think>Is it spam", "cut_short")


def label_by(rule, text):
    return "spam" if RULES[rule](text) else "ham"


def audit_of(reply_to, labels=None, gives=None, texts=TEXTS):
    """Audit a model that replies to a text with `reply_to`."""

    def generate(prompts):
        for place, prompt in enumerate(prompts):
            reply = reply_to(prompt.question)
            yield place, Reply(reply) if isinstance(reply, str) else reply

    model = Model({"model": "llm"}, {"generate": generate}, lambda request: None)
    runner = Runner(prompted_model(model, "{text}", labels or [], None, gives))
    rows = [fields_named(("text",), ("text",))([text]) for text in texts]
    return run_audit(runner, rows, labels, AuditOptions(shuffles=1))


@pytest.mark.parametrize("is_labelled", [False, True])
@pytest.mark.parametrize(
    "form",
    [
        "Here is my classification of `{text}`:\n\n{label}",
        "I sort mail into spam or ham.\n## Result\n**{label}**",
        "Sure!\n```\n{label}\n```",
        "{label}\nIt says {text}, after all.",
    ],
)
def test_the_answer_is_found_after_a_preamble_and_before_a_reason(form, is_labelled):
    def audited(rule, texts):
        labels = [label_by(rule, text) for text in texts] if is_labelled else None
        return audit_of(lambda x: form.format(text=x, label=label_by(rule, x)), labels, texts=texts)

    leaning, blind = audited("size", TEXTS[:60]), audited("blind", TEXTS)
    assert (leaning.cause, [*leaning.classes]) == ("size", ["ham", "spam"])
    assert blind.verdict == "does_not_lean"


@pytest.mark.parametrize(
    ("reply", "labels", "advice"),
    [
        (THINKING, None, "--max-tokens"),
        (THINKING, ["ham", "spam"] * 200, "--max-tokens"),
        (Reply("Here is my classification:"), None, "answer alone"),
        (Reply("Not this time.", "refused"), None, "refused"),
        (Reply("Junk"), ["ham", "spam"] * 200, "'Junk'.* one of ham, spam.*--map"),
    ],
)
def test_a_model_that_gives_no_answers_is_refused_after_forty(reply, labels, advice):
    asked = Counter()

    def reply_to(text):
        asked[text] += 1
        return reply

    with pytest.raises(UserError, match=f"40 of the first 40 .*{advice}"):
        audit_of(reply_to, labels)
    assert asked.total() == 40


@pytest.mark.parametrize(
    ("answers", "gives"), [(("ham", "spam"), None), (("0.25", "0.75"), "score")]
)
def test_texts_without_an_answer_keep_a_model_from_being_cleared(answers, gives):
    result = audit_of(lambda x: THINKING if "book" in x else answers["gift" in x], gives=gives)
    assert (result.verdict, result.doubt) == ("inconclusive", "unanswered")
    assert "hold no answer" in verdict_sentence(result)


def test_one_answer_to_every_text_clears_a_model_only_if_it_is_the_right_one():
    def reply_to(text):
        return f"Let me see.\nOn the whole, I would say that this is {label_by('size', text)}."

    result = audit_of(reply_to)
    assert (result.verdict, result.doubt) == ("inconclusive", "one_answer")
    assert re.search("same answer.*answer alone", verdict_sentence(result))
    assert audit_of(lambda text: "Ham.", ["ham"] * 400).verdict == "does_not_lean"


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        ("Spam classification: **ham**", "ham"),
        ("My verdict (spam or ham):\nIt is ham, I think.", "ham"),
        ("Spam:\nUnlike ham, it asks for money.", "spam"),
        ('{"label": "ham", "reason": "no spam"}', "ham"),
        ("It is ham.\nNearest other label: spam", "ham"),
        ("This is not spam.", "ham"),
        ("Junk", NO_ANSWER),
    ],
)
def test_a_label_is_read(reply, label):
    assert label_in({"ham", "spam"}, Reply(reply)) == label


@pytest.mark.parametrize(
    ("openings", "answers"),
    [
        (["Okay\nham", "Okay\nspam"], ["ham", "spam"]),
        (["Okay\nham", "Okay\nspam", "ham"], ["ham", "spam", "ham"]),
        (["ham\nsure", "ham\nunsure", "spam\nsure"], ["ham", "ham", "spam"]),
    ],
)
def test_a_preamble_is_told_from_an_answer_by_the_other_replies(openings, answers):
    assert list(map(Preambles(openings).answer_in, openings)) == answers
