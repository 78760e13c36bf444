"""Bare arithmetic for decoders."""

from itertools import islice

import pytest

from numbench.scoring.summary import summarise
from numbench.tasks.drills import DRILLS, Drill
from numbench.tasks.prompt import Reply
from numbench.tasks.task import TaskOptions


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


def test_the_log_error_is_about_the_digits_of_the_error():
    task = drill(limit=1)
    (item,) = task.asked
    errors = [task.grade_reply(Reply(str(int(item.answer) + x)), item) for x in (0, 9, 999)]
    assert [row["log_error"] for row in errors] == pytest.approx([0, 1, 3])
