"""The number skills: their items, the reading of replies, and the metrics."""

import math
import operator
import re
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from itertools import islice

import pytest

from numbench.scoring.summary import summarise
from numbench.tasks import Item, WrittenTask
from numbench.tasks.closeness import digits_right, relative_error
from numbench.tasks.prompt import Reply
from numbench.tasks.registry import expand_names, open_task
from numbench.tasks.task import TaskOptions
from numbench.text.numerals import format_exact

SKILLS = [name.removeprefix("skills/") for name in expand_names(["skills"])]
LENGTHS = (1, 2, 3, 4, 6, 9, 14, 20)
NUMBER = r"-?[0-9]+(?:[./][0-9]+)?"
BIG = 12345678901234567891


def skill(name, **options):
    return open_task(f"skills/{name}", TaskOptions(**options))


@cache
def items(name, split="test", count=640):
    return list(islice(skill(name).items(split), count))


def summary(task, reply_to):
    replies = [reply_to(item) for item in islice(task.items("test"), len(task.examples))]
    replies = [x if isinstance(x, Reply) else Reply(x) for x in replies]
    return summarise({"": [task.run_of(task.grade("generate", replies))]})[""]


def worked_out(name, question):
    """The answer from the question's text alone, in 200-digit decimals and not in fractions."""
    texts = re.findall(NUMBER, question)
    numbers = list(map(decimal_of, texts))
    sums = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul}
    sums |= {"divide": operator.truediv, "larger": max, "percent": lambda a, b: a * b / 100}
    if name in sums:
        return [sums[name](*numbers)]
    if name == "round":
        step = 10 ** -numbers[1] if "place" in question else (numbers[1:] or [1])[0]
        steps = numbers[0] / step
        assert abs(steps % 1) != Decimal("0.5")
        return [steps.to_integral_value() * step]
    if name == "convert":
        sizes = {"km": 10**6, "meters": 1000, "cm": 10, "millimeters": 1, "kg": 1000, "g": 1}
        sizes |= {"kilograms": 1000, "grams": 1, "mL": 1, "liters": 1000, "ft": 12, "inches": 1}
        sizes |= {"h": 3600, "min": 60, "minutes": 60, "seconds": 1}
        unit, other = re.search(r"(\w+) to (\w+)", question).groups()
        return [numbers[0] * sizes[unit] / sizes[other]]
    if name == "digit":
        place = int(numbers[1])
        power = place - 1 if "right" in question else len(texts[0]) - place
        return [numbers[0].scaleb(place if "point" in question else -power) // 1 % 10]
    return sorted(numbers)


def decimal_of(text):
    above, _, below = text.partition("/")
    return Decimal(above) / Decimal(below or 1)


@pytest.mark.parametrize("name", SKILLS)
def test_each_answer_follows_from_its_question(name):
    with localcontext(prec=200):
        for item in items(name):
            expected = worked_out(name, item.question)
            found = [decimal_of(str(value)) for value in item.values]
            assert all(abs(a - b) < Decimal("1e-150") for a, b in zip(found, expected, strict=True))
            assert all(operand in item.question for operand in item.details["operands"])
            last = re.sub(r"^-?(0\.)?|\.|/.*", "", item.details["operands"][-1])
            assert len(last) == item.details["digits"] or name in ("larger", "sort")


@pytest.mark.slow
@pytest.mark.parametrize("name", SKILLS)
def test_samples_are_even_and_nested_and_apart_from_the_other_splits(name):
    for limit in (3, 20, 200):
        counts = Counter(item.details["digits"] for item in items(name)[:limit])
        assert all(abs(counts[length] - limit / 8) < 1 for length in LENGTHS)
    small, whole = (skill(name, limit=x).examples["id"].to_pylist() for x in (20, None))
    assert small == whole[:20] and len(whole) == 200
    test, train, validation = (
        {item.question for item in items(name, split)} for split in ("test", "train", "validation")
    )
    assert not (test & train or test & validation or train & validation)


@pytest.mark.slow
@pytest.mark.parametrize("name", SKILLS)
def test_right_replies_score_100_and_short_cuts_no_more_than_chance(name):
    task, asked = skill(name, limit=128), items(name)[:128]
    for wording in ("{answer}", "{question} The answer is {answer}.", "So it is **{answer}**"):
        replies = [Reply(wording.format(**vars(item))) for item in asked]
        assert all(task.grade("generate", replies)["correct"])
    rules = [
        lambda item: item.details["operands"][0],
        lambda item: item.details["operands"][-1],
        lambda item: max(item.details["operands"], key=len),
        lambda item: min(item.details["operands"], key=len),
        lambda item: ", ".join(item.details["operands"]),
        lambda item: "/".join(item.details["operands"]),
        lambda item: item.question,
    ]
    for rule in rules:
        correct = task.grade("generate", [Reply(rule(x)) for x in asked])["correct"]
        assert sum(correct) / 128 <= (task.chance + 0.04 if task.chance else 0)


def test_the_longer_decimal_is_the_larger_half_the_time():
    pairs = [(x.answer, x.details["operands"]) for x in items("larger")]
    longer = [answer == max(both, key=len) for answer, both in pairs if len({*map(len, both)}) > 1]
    assert len(longer) > 100 and sum(longer) == len(longer) / 2


def test_how_near_an_answer_is():
    def both(read, gold):
        pair = [Fraction(read)], [Fraction(gold)]
        return digits_right(*pair), relative_error(*pair)

    assert both("12.6", "12.5") == (2 / 3, 0.008)
    assert both("125", "25") == (2 / 3, 4)
    assert both("-25", "25") == (0, 2)
    assert both("1e300", "1e-300")[1] == both("1", "0")[1] == math.inf
    assert both(BIG + 1, BIG) == (0.95, 1 / BIG)


def test_the_metrics_of_models_whose_replies_are_known():
    task = skill("add")
    found = summary(task, lambda x: x.answer if x.details["digits"] in (1, 2, 3, 6) else "No idea")
    assert (found["exact"], found["unanswered"], found["digits_right"]) == (50, 50, 50)
    assert (found["reach"], found["reach_low"], found["reach_high"]) == (3, 3, 3)
    assert (found["exact_digits_4"], found["exact_digits_6"]) == (0, 100)
    found = summary(
        task,
        lambda x: (
            str(Fraction(x.answer) * Fraction(11, 10))
            if "/" in x.question
            else format_exact(Fraction(x.answer) * Fraction(11, 10))
        ),
    )
    assert (found["median_relative_error"], found["reach"]) == (10, 0)
    assert summary(task, lambda item: item.details["operands"][0])["echoed"] == 100
    assert summary(task, lambda item: "777777")["same_answer"] == 100
    found = summary(task, lambda item: Reply(item.answer, "cut_short"))
    assert (found["exact"], found["cut_short"], found["median_relative_error"]) == (0, 100, None)
    found = summary(skill("larger"), lambda item: item.details["operands"][0])
    assert (found["chance"], found["echoed"]) == (50, 0)


def test_nine_in_ten_is_within_reach_and_leaves_doubt():
    wrong = {item.question for item in items("add")[:80] if item.details["digits"] == 4}
    for misses, reach in ((1, 20), (2, 3)):
        missed = sorted(wrong)[:misses]
        found = summary(
            skill("add", limit=80), lambda x, no=missed: "" if x.question in no else x.answer
        )
        assert (found["reach"], found["reach_low"], found["reach_high"]) == (reach, 3, 20)


def test_a_task_that_ignores_the_split_gives_nothing_away():
    class Doubles(WrittenTask):
        def items(self, split):
            return [Item(f"Double {x}.", 2 * x) for x in range(50)]

    task = Doubles("doubles", TaskOptions(limit=5))
    assert task.trial("plain", 40) is None
    assert [prompt.solved for prompt in task.questions("generate")] == [()] * 5
