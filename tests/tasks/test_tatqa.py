"""TAT-QA and its variants, on the published files."""

import json
import os
import re
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import pytest
from helpers.asking import ask_in_stages
from helpers.chat_server import completion, prompt_of
from helpers.support import editing_params, load, run_reports, run_stage, table_text

from numbench.tasks.prompt import Reply
from numbench.tasks.registry import open_tasks
from numbench.tasks.task import TaskOptions

pytestmark = pytest.mark.slow
SIZES = {"": 1, "thousand": 10**3, "million": 10**6, "percent": Decimal("0.01")}


@pytest.fixture(scope="module")
def tasks(reference):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBENCH_MIRROR", os.fspath(reference / "corpora"))
        yield open_tasks(["tatqa/all"], TaskOptions())


def value_of(equation):
    return eval(re.sub(r"[\d.]+", r"Fraction('\g<0>')", equation))


def share(task, word, key="correct"):
    replies = (Reply(word(Decimal(x.written), x.scale)) for x in task.asked)
    return sum(task.grade_reply(*x)[key] for x in zip(replies, task.asked, strict=True)) / len(
        task.asked
    )


def in_a_sentence(answer, scale):
    amount = f"{abs(answer):,f}%" if scale == "percent" else f"${abs(answer):,f} {scale}"
    return f"From 2018 to 2019, there was a decrease of {amount}." if answer < 0 else amount


def test_it_asks_the_published_arithmetic_questions_by_document(tasks, reference):
    documents = json.loads((reference / "corpora/tatqa/tatqa_dataset_test_gold.json").read_text())
    published = [
        (x["uid"], Decimal(str(x["answer"])), x["scale"])
        for document in documents
        for x in document["questions"]
        if x["answer_type"] == "arithmetic"
    ]
    task = tasks["tatqa"]
    assert [(x.id, Decimal(x.written), x.scale) for x in task.asked] == published
    assert len(published) == 699
    sample = [x.context for x in task.varied(limit=200).asked]
    assert len(sample) == 200 > len(set(sample)) == len(list(groupby(sample)))
    prompt, tested = task.questions("generate")[0], {x.context for x in task.asked}
    assert prompt.question.endswith(f"|\n\n{task.asked[0].question}") and len(prompt.solved) == 5
    assert not any(context in text for text, _ in prompt.solved for context in tested)
    assert not tested & {x.context for x in task.trial("chat", 40).asked}


def test_a_right_answer_counts_in_any_wording(tasks):
    for task in tasks.values():
        assert share(task, in_a_sentence) == 1
        assert share(task, lambda answer, scale: f"{answer * SIZES[scale]:,f}") == 1
    assert share(tasks["tatqa"], lambda answer, scale: f"The answer is {answer}.") == 1
    redrawn = tasks["tatqa/redrawn"]
    precise = [Reply(f"{float(value_of(x.details['equation'])):.5f}") for x in redrawn.asked]
    assert all(redrawn.grade("generate", precise)["correct"])


def test_a_reply_may_repeat_a_question_that_speaks_of_a_loss_or_a_decrease(tasks):
    replies = {}
    for place, item in enumerate(tasks["tatqa"].asked):
        subject = re.match(r"What (?:is|was) (the .*?(?:change|increase).*?) ?\?", item.question)
        if subject and item.scale and item.values[0]:
            answer = Decimal(item.written)
            amount = f"{'a decrease of ' if answer < 0 else ''}{abs(answer)} {item.scale}"
            replies[place] = Reply(f"{subject[1].capitalize()} was {amount}.")
    task = tasks["tatqa"]
    wrong = [x for at, x in replies.items() if not task.grade_reply(x, task.asked[at])["correct"]]
    assert len(replies) > 300 and not wrong


def test_a_rescaled_answer_must_give_its_scale(tasks):
    task, old = tasks["tatqa/rescaled"], {x.id: x for x in tasks["tatqa"].asked}
    assert len(task.asked) > 100
    assert all({x.scale, old[x.id].scale} == {"thousand", "million"} for x in task.asked)
    assert all(x.written == old[x.id].written for x in task.asked)
    assert share(task, lambda answer, scale: f"{answer} (in {scale}s)") == 1
    assert share(task, lambda answer, scale: f"{answer}") == 0
    assert share(task, lambda answer, scale: f"{answer} billion", "wrong_scale") == 1
    assert share(task, lambda answer, scale: f"{-answer} {scale}", "wrong_sign") == 1
    for slip in ("wrong_sign", "wrong_scale"):
        assert share(task, lambda answer, scale: f"{answer * 3} {scale}", slip) == 0


def test_at_least_300_are_redrawn_and_each_equation_gives_its_answer(tasks):
    task, old = tasks["tatqa/redrawn"], {x.id: x for x in tasks["tatqa"].asked}
    assert len(task.asked) == 699 - task.left_out["n_not_changed"] >= 300
    for item in task.asked:
        assert abs(value_of(item.details["equation"]) - Fraction(item.written)) < Fraction(1, 200)
        assert item.answer != old[item.id].answer
        assert len({re.sub(r"[\d,]", "", x.text) for x in (item, old[item.id])}) == 1


def test_the_pipeline_asks_it_and_tells_slips_apart(tasks, here, served, numbench):
    replies = {
        item.text: f"{-Decimal(item.written)} {item.scale}"
        for task in tasks.values()
        for item in task.varied(limit=8).asked
    }
    served.reply = lambda request: completion(replies[prompt_of(request)])
    numbench("init", ".", "--profile", "problems")
    with editing_params() as params:
        model = {"model": "llm", "url": served.url, "limit": 8}
        params["evaluation"] = {"tasks": ["tatqa/all"], "models": {"one": model}}
    run_stage("validate", "params", ".numbench/corpora.yaml")
    ask_in_stages("tasks", "one")
    run_reports("score", "tables")
    metrics = load("metrics/evaluation/tatqa/rescaled/one.json")
    assert (metrics["exact"], metrics["wrong_sign"]) == (0, 100)
    assert "right but for their sign" in table_text("tables/evaluation.md")
    assert "rescaled has millions for thousands" in table_text("tables/variants.md")


def test_eval_tells_slips_apart_and_its_records_are_graded_alike(tasks, here, served, numbench):
    """The model drops each minus sign, and remembers the scale of the published document."""
    old = {x.id: x for x in tasks["tatqa"].asked}
    asked = {name: task.varied(limit=30).asked for name, task in tasks.items()}
    replies = {
        x.text: f"{x.written.lstrip('-')} {old[x.id].scale}" for y in asked.values() for x in y
    }
    served.reply = lambda request: completion(replies[prompt_of(request)])
    on = "--on", "tatqa/all", "--limit", 30, "-o", "out", "--json"
    results = numbench("eval", "llm", "--url", served.url, *on).json
    negative = {name: sum(x.values[0] < 0 for x in items) / 0.3 for name, items in asked.items()}
    for name in ("tatqa", "tatqa/redrawn"):
        assert results[name]["wrong_sign"] == pytest.approx(negative[name], abs=1e-3)
        assert results[name]["exact"] == pytest.approx(100 - negative[name], abs=1e-3)
    found = results["tatqa/rescaled"]
    assert found["wrong_scale"] == pytest.approx(100 - negative["tatqa/rescaled"], abs=1e-3)
    assert found["exact"] == 0 and found["loss"] == found["exact_original"] > 0
    assert numbench("score", "out", "--json").json == results
    transcript = Path(found["transcript"])
    rows = list(map(json.loads, transcript.read_text().splitlines()))
    assert all({"context", "question", "answer", "scale", "equation"} <= {*row} for row in rows)
    Path("bare.jsonl").write_text(
        "".join(json.dumps(x | {"reply": x["answer"]}) + "\n" for x in rows)
    )
    scored = numbench("score", "bare.jsonl").json
    assert (scored["exact"], scored["wrong_scale"]) == (0, 100)
