"""Arithmetic in columns, from 1 to 1,000 digits."""

from itertools import islice

import pytest

from numbench.tasks.prompt import Reply
from numbench.tasks.registry import open_tasks
from numbench.tasks.task import TaskOptions
from numbench.text.carries import carries_in

SIGNS = {"long/add": "+", "long/subtract": "-", "long/multiply": "*"}


def drill(name, **options):
    return open_tasks([name], TaskOptions(shots=0, **options), ("generate",))[name]


@pytest.mark.parametrize("name", SIGNS)
def test_answers_are_right_and_their_length_is_told_by_the_question(name):
    task, splits = drill(name, digits=3), {}
    for split in ("train", "validation", "test"):
        for item in islice(task.items(split), 300):
            first, second = item.question.removesuffix("=").split(SIGNS[name])
            assert int(item.answer) == eval(f"{int(first)}{SIGNS[name]}{int(second)}")
            assert len(first) == len(second) == len(item.answer) - 1 == item.details["digits"]
            assert splits.setdefault(frozenset((int(first), int(second))), split) == split


def test_rates_are_chosen_between_the_trained_lengths_and_the_tested_ones():
    task = drill("long/add", digits=6, test_digits=1000)
    between = {x.details["digits"] for x in islice(task.longer_validation(), 50)}
    assert between == {7, 8, 9, 10, 11}
    assert {x.details["digits"] for x in task.asked} == {
        *range(1, 7),
        12,
        20,
        30,
        50,
        100,
        300,
        1000,
    }


@pytest.mark.parametrize("name", ["long/add", "long/subtract"])
def test_a_chain_carries_through_every_place(name):
    chains = [
        x for x in drill(name).asked if (x.details["digits"], x.details["kind"]) == (100, "chain")
    ]
    assert len(chains) > 50 and all(carries_in(x.question) >= 99 for x in chains)


def test_the_reader_tells_a_right_sum_of_1000_digits_from_one_with_a_wrong_digit():
    task = drill("long/add", test_digits=1000)
    right = [Reply(item.answer, "finished") for item in task.asked]
    assert max(len(reply.text) for reply in right) == 1001
    assert all(task.grade("generate", right)["correct"])
    wrong = [Reply(x.text[:-1] + str(9 - int(x.text[-1])), "finished") for x in right]
    assert not any(task.grade("generate", wrong)["correct"])
