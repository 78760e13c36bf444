"""Scores by carries, by digit position and by kind of number, and with thousands separators."""

import re
from fractions import Fraction
from pathlib import Path

import pytest
from helpers.support import ROOT
from hypothesis import given
from hypothesis import strategies as st

from numbench.studies.registry import find_study, load_workspace
from numbench.tasks.prompt import Reply
from numbench.tasks.registry import expand_names, open_tasks
from numbench.tasks.task import TaskOptions
from numbench.text.carries import carries_in

MODELS = """
import re
from decimal import Decimal

def operands(prompt):
    return re.findall(r"-?[0-9][0-9,]*(?:[./][0-9]+)?", prompt.question)

class NeverCarries:
    def generate(self, prompts):
        for prompt in prompts:
            first, second = operands(prompt)
            yield "".join(str((int(a) + int(b)) % 10) for a, b in zip(first, second))

class NoFractionsNorCommas:
    def generate(self, prompts):
        for prompt in prompts:
            if re.search("[/,]", " ".join(operands(prompt))):
                yield "No idea."
            else:
                yield f"{sum(map(Decimal, operands(prompt))):f}"
"""


@pytest.mark.parametrize(
    ("question", "carries"),
    [
        ("123+456=", 0),
        ("0999+0001=", 3),
        ("100-001=", 2),
        ("18-100=", 2),
        ("What is 0.95 + 1.1? Give an exact decimal.", 1),
        ("What is -47 + (-18)? Give a whole number.", 1),
        ("What is 47 + (-15)? Give a whole number.", 0),
        ("What is 47 - (-15)? Give a whole number.", 1),
        ("What is 9,999 + 1,001? Give a whole number.", 4),
        ("What is 3/4 + 1/2? Give a fraction.", None),
        ("12*34=", None),
    ],
)
def test_carries(question, carries):
    assert carries_in(question) == carries


@given(st.integers(0, 10**20), st.integers(0, 10**20))
def test_each_carry_takes_nine_from_the_digit_sum_and_is_a_borrow_going_back(first, second):
    def digit_sum(number):
        return sum(map(int, str(number)))

    lost = digit_sum(first) + digit_sum(second) - digit_sum(first + second)
    assert carries_in(f"{first}+{second}=") == lost / 9
    assert carries_in(f"{first + second}-{second}=") == lost / 9


def test_a_model_that_never_carries(here, numbench):
    Path("sliced.py").write_text(MODELS)
    command = "eval", "sliced:NeverCarries", "--on", "drills/add", "-o", "out"
    result = numbench(*command, "--json", "--report", "page.html").json["drills/add"]
    assert [result[f"exact_carries_{count}"] for count in range(5)] == [100, 0, 0, 0, 0]
    assert result["wrong_place_1"] == 0 and 40 < result["wrong_place_2"] < 70
    assert "by the number of carries" in Path("page.html").read_text()
    assert re.search(r"drills/add +100 \[\d+, 100\] +0 \[", numbench(*command).out)
    assert numbench("score", "out").json["drills/add"]["exact_carries_0"] == 100


def test_the_reach_of_each_kind_and_the_loss_with_separators(here, numbench):
    Path("sliced.py").write_text(MODELS)
    command = "eval", "sliced:NoFractionsNorCommas", "--on", "skills/add/separators", "-o", "out"
    results = numbench(*command, "--json").json
    plain, separated = results["skills/add"], results["skills/add/separators"]
    assert (plain["reach"], plain["reach_kind_whole"], plain["reach_kind_fraction"]) == (0, 20, 0)
    assert (separated["exact"], separated["verdict"]) == (0, "worse")
    assert separated["loss"] == separated["exact_original"] > 60
    assert separated["n_paired"] == separated["n"] < plain["n"]
    assert numbench("score", "out", "--json").json["skills/add/separators"]["n"] == separated["n"]


def test_with_separators_only_the_commas_differ_and_right_replies_score_100():
    tasks = open_tasks(["skills/separators"], TaskOptions())
    for task in (task for task in tasks.values() if task.original):
        skill = tasks[task.original]
        before = dict(zip(skill.examples["id"].to_pylist(), skill.asked, strict=True))
        for item in task.asked:
            assert re.sub(r"(?<=\d),(?=\d)", "", item.question) == before[item.id].question
            assert item.question != before[item.id].question
        for replies in ([x.working for x in task.asked], [str(x.answer) for x in task.asked]):
            assert all(task.grade("generate", list(map(Reply, replies)))["correct"]), task.name
        wrong = [Reply(f"{int(Fraction(x.answer)) + 1234:,}") for x in task.asked]
        assert not any(task.grade("generate", wrong)["correct"]), task.name
    assert len(expand_names(["skills"])) == 11


@pytest.mark.parametrize("task", ["skills/sort/separators", "skills/add/redrawn"])
def test_a_variant_that_a_skill_lacks_is_refused(here, numbench, task):
    Path("sliced.py").write_text(MODELS)
    assert numbench("eval", "sliced:NeverCarries", "--on", task).refuses(f"there is no {task}")


def test_published_records_get_their_carries_from_their_task(monkeypatch):
    monkeypatch.chdir(ROOT / "profiles/decoders")
    results = load_workspace().results["decoders"]
    results.cells = [x for x in results.cells if x.key == "decoders/add/cel_digits"]
    ((_, metrics),) = find_study("decoders").score(results)
    by_carries = [metrics[f"exact_carries_{count}"] for count in range(5)]
    assert min(by_carries) < metrics["exact"] < max(by_carries)
