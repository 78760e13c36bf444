"""Bare arithmetic for decoders."""

from dataclasses import replace
from itertools import islice

import pytest

from numbench.scoring.summary import summarise
from numbench.studies.decoders.material import pool_runs
from numbench.tasks.drills import DRILLS, Drill, longest_trained, with_stretch
from numbench.tasks.prompt import Reply
from numbench.tasks.task import TaskOptions
from numbench.tasks.written import Item, WrittenTask


def drill(name="drills/add", **options):
    return Drill(name, TaskOptions(digits=2, shots=0, **options))


@pytest.mark.parametrize("name", DRILLS)
@pytest.mark.parametrize("padded", [False, True])
def test_answers_are_right_and_no_pair_is_in_two_splits(name, padded):
    pairs = {}
    for split in ("train", "validation", "test"):
        items = list(islice(drill(name, padded=padded).items(split), 300))
        for item in items:
            first, second = map(int, item.details["operands"])
            assert item.values == (int(eval(f"{first}{DRILLS[name][0]}{second}")),)
            assert pairs.setdefault(frozenset((first, second)), split) == split
        assert {x.details["digits"] for x in items} == {1, 2, *((3, 4) if split == "test" else ())}
        assert split == "train" or len({item.question for item in items}) == len(items)


def test_padding_gives_every_trained_item_one_layout():
    items = list(islice(drill("drills/multiply", padded=True).items("train"), 50))
    assert {(len(item.question), len(item.answer)) for item in items} == {(len("07*08="), 4)}


def test_longer_items_are_scored_apart():
    task = drill()
    replies = [Reply(x.answer if x.details["digits"] < 4 else "1") for x in task.asked]
    metrics = summarise({"": [task.run_of(task.grade("generate", replies))]})[""]
    assert (metrics["exact"], metrics["exact_longer"], metrics["log_error"]) == (100, 0, 0)
    assert metrics["reach"] == 3 and 1 < metrics["exact_longer_high"] < 2  # Of 250 items.
    trained = sum(item.details["digits"] <= 2 for item in task.asked)
    assert (metrics["n"], metrics["n_longer"], metrics["digits_trained"]) == (trained, 250, 2)
    assert metrics["n_asked"] == len(task.asked) and metrics["same_answer"] < 10


def own_drill(trained, tested):
    class Doubles(WrittenTask):
        def items(self, split):
            start = {"train": 0, "validation": 3, "test": 6}[split]
            for digits in tested if split == "test" else trained:
                for number in range(10 ** (digits - 1) + start, 10 ** (digits - 1) + start + 3):
                    yield Item(f"2*{number}=", 2 * number, {"digits": digits})

    return Doubles("mine:Doubles", TaskOptions(shots=0))


def right_up_to_three_digits(task):
    replies = [Reply(str(x.answer) if x.details["digits"] <= 3 else "1") for x in task.asked]
    return with_stretch(task.run_of(task.grade("generate", replies)), longest_trained(task))


def test_a_users_own_drill_is_scored_on_the_lengths_of_its_training():
    run = right_up_to_three_digits(own_drill(trained=[2, 3], tested=[2, 3, 4, 6]))
    expected = {"exact": 100, "n": 6, "exact_longer": 0, "n_longer": 3, "digits_trained": 3}
    assert summarise({"": [run]})[""].items() >= expected.items()
    other = replace(right_up_to_three_digits(own_drill([2], [2])), task="other")
    both = summarise({"": [pool_runs("both", [run, other])]})[""]
    assert (both["exact"], both["n"], both["exact_part_mine:Doubles"]) == (100, 9, 100)


@pytest.mark.parametrize("tested", [[2, 3], [5, 6]])
def test_a_task_of_only_trained_or_only_longer_lengths_is_scored_whole(tested):
    assert longest_trained(own_drill([2, 3], tested)) is None


def test_the_log_error_is_about_the_digits_of_the_error():
    task = drill(limit=1)
    (item,) = task.asked
    errors = [task.grade_reply(Reply(str(int(item.answer) + x)), item) for x in (0, 9, 999)]
    assert [row["log_error"] for row in errors] == pytest.approx([0, 1, 3])
