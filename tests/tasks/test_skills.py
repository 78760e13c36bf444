"""The number skills: their items, the reading of replies, and the metrics."""

import math
import operator
import re
import time
from collections import Counter
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numbench.scoring.summary import summarise
from numbench.tasks import Item, WrittenTask
from numbench.tasks.closeness import digits_right, relative_error
from numbench.tasks.prompt import Reply
from numbench.tasks.registry import expand_names, open_task
from numbench.tasks.task import TaskOptions
from numbench.text.exact import format_exact
from numbench.text.number_words import in_words
from numbench.text.statements import read_exact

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


ADD = "What is 12 + 30?", "decimal"
LARGER = "Which is larger, 9.11 or 9.9? Give that number.", "larger"
SORT = "Sort from smallest to largest: 300, 100, 200. Put commas between them.", "list"
ANY = "", "number"


@pytest.mark.parametrize(
    ("asked", "expected", "replies"),
    [
        (ADD, "42", ["12 + 30 = 42", "The sum of 12 and 30 is 42.", "42 = 12 + 30", "forty-two"]),
        (ADD, "42", ["42 is the sum of the two numbers.", "2 + 0 = 2 and 1 + 3 = 4, so it is 42"]),
        (ADD, "42", ["42\n\nCheck: 42 - 30 = 12", "12 + 30 = 42\nQuestion: What is 1 + 1?\n2"]),
        (ADD, "42", ["41. Wait, 12 + 30 is 42.", "**12** + **30** = **42**", "42.00", "4.2e1"]),
        (ADD, "", ["12 + 30", "12 and 30", "42 or 43", "It is 12 or 42", "41\n42", "84/2", ADD[0]]),
        (ADD, "", ["The answer is 41, 42", "<think>It is 42", "1e999999999", "1e-999999999"]),
        (("What is 3 times 3?", "decimal"), "", ["3 times 3"]),
        (("What is 12/4?", "number"), "", ["12/4"]),
        (LARGER, "9.9", ["9.9 is larger than 9.11", "The larger of 9.11 and 9.9 is 9.9", "9.90"]),
        (LARGER, "9.9", ["**9.11** is smaller than 9.9", "9.11 < 9.9", "9.11 is not larger."]),
        (LARGER, "9.9", ["Between 9.11 and 9.9, 9.9 is the larger.", f"{LARGER[0]} 9.9"]),
        (LARGER, "9.9", ["9.9 is larger, because 0.9 is greater than 0.11."]),
        (LARGER, "9.11", ["9.11 is greater than 9.9.", "The smaller one is 9.9."]),
        (LARGER, "", ["9.11 and 9.9", "9.11, 9.9", "9.9\n9.11", "Answer: 9.9, 9.11", LARGER[0]]),
        (LARGER, "", ["The first is 9.11 and the second is 9.9", "The larger is 9.9 or 9.11"]),
        (SORT, "100 200 300", ["100,200,300", "100 200 300", "[100, 200, 300]", "100 < 200 < 300"]),
        (SORT, "100 200 300", ["1. 100\n2. 200\n3. 300", "300, 100, 200 gives 100, 200 and 300."]),
        (ANY, "3/4", ["3/4", r"\boxed{\frac{3}{4}}", "1/2 + 1/4 = 6/8", "three quarters", ".75"]),
        (ANY, "-3/2", ["-3/2", r"$-\dfrac{3}{2}$", r"\frac{-3}{2}", "-1 1/2", "minus 1.5"]),
        (ANY, "", [r"\sqrt{3/4}", "3/0", "1/2/3", r"3/4\pi", "2^{1/2}"]),
        (ANY, "1500000", ["1.5 million", "1.5 × 10^6", "1.5 x 10⁶", r"1.5 \times 10^{6}"]),
        (ANY, str(BIG), [f"{BIG:,}", f"It is {BIG}.", "1.2345678901234567891e19"]),
        (
            ("", "words"),
            "1067",
            ["1067 is one thousand, sixty-seven", "A thousand and sixty seven"],
        ),
        (("", "words"), "", ["1067"]),
        (("", "scientific"), "1200", ["1200 = 1.2 × 10^3", "1.20E+03"]),
        (("", "scientific"), "", ["1200", "12e2"]),
    ],
)
def test_a_reply_is_read_as_a_person_would(asked, expected, replies):
    found = {reply: read_exact(reply, *asked) for reply in replies}
    assert found == dict.fromkeys(replies, tuple(map(Fraction, expected.split())))


def test_a_reply_that_is_cut_short_counts_only_if_its_number_is_whole():
    for reply in ("42", "12 + 30 = 42", "The answer is 42.", "forty-two thous", r"\boxed{42"):
        assert read_exact(reply, *ADD, is_cut_short=True) == ()
    assert read_exact("Okay, the answer is 42. But let me see", *ADD, is_cut_short=True) == ()
    for reply in ("42\n", "12 + 30 = 42. Then 42 + 1 = 4", "The answer is 42. Here is why"):
        assert read_exact(reply, *ADD, is_cut_short=True) == (42,)


@given(st.integers(-(10**20), 10**20), st.integers(0, 20))
def test_a_number_survives_each_way_of_writing_it(digits, places):
    value = Fraction(digits, 10**places)
    text = format_exact(value)
    for written in (text, str(value), in_words(text), f"{digits}e-{places}"):
        assert read_exact(f"It is {written}.") == (value,)


def test_numbers_in_words():
    assert in_words("-2015.07") == "minus two thousand fifteen point zero seven"
    assert in_words(f"34{'0' * 15}101") == "thirty-four quintillion one hundred one"


@given(st.lists(st.sampled_from([*"190.,-{}*=/ \nek", r"\frac{1}{2}", " is ", "one", "larger"])))
def test_no_reply_breaks_the_exact_reader(pieces):
    for asked in (ADD, LARGER, SORT, ANY):
        for is_cut_short in (False, True):
            values = read_exact("".join(pieces), *asked, is_cut_short)
            assert all(isinstance(value, Fraction) for value in values)


@pytest.mark.parametrize("piece", ["9", "1/", "9.9 is ", "1e999 ", " ", "1,"])
def test_a_long_and_senseless_reply_is_read_quickly(piece):
    started = time.process_time()
    for asked in (ADD, LARGER, SORT):
        read_exact(f"1{piece * (8000 // len(piece))}2", *asked)
    assert time.process_time() - started < 3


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
