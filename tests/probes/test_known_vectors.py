"""On vectors that are known by construction, a probe finds what is there, and nothing else."""

import math
import re
import zlib
from typing import get_args

import numpy as np
import pytest
import torch

from numbench.io.runs import Run
from numbench.probes.examples import COUNTS, PROBES, Subject, Wording, digits_of, examples_of
from numbench.probes.measure import as_records, read_network
from numbench.probes.questions import open_questions, with_answers
from numbench.probes.scores import by_probe, score_probes
from numbench.tasks.prompt import Reply
from numbench.tasks.task import TaskOptions


def noise(key, width=24):
    """The same for equal keys, and telling nothing of them."""
    return np.random.default_rng(zlib.crc32(str(key).encode())).normal(size=width)


def one_hot(value):
    return np.eye(10)[digits_of(value, 3)].ravel()


class Built:
    """A network whose layers are functions of the numbers in a text."""

    def __init__(self, *layers):
        self.layers = layers

    def hidden_states(self, texts):
        numbers = [[int(x) for x in re.findall(r"\d+", text)] for text in texts]
        return [torch.tensor(np.array([layer(*x) for x in numbers])) for layer in self.layers]


def nothing(*numbers):
    return noise(numbers)


def identity(*numbers):
    """Each number has a vector of its own, so a probe that met it in training could recall it."""
    return np.concatenate([noise(number, 200) for number in numbers])


def run_of(*layers):
    networks = Built(*layers), Built(*[nothing] * len(layers))
    readings = [read_network(network, 3, Wording(), "") for network in networks]
    return Run("probes", "probes", as_records(*readings, 3))


def found_in(metrics):
    return {name for name in PROBES if metrics[f"{name}_against_control"] == "better"}


def test_a_size_is_found_in_its_layer_and_beyond_the_range():
    def size(*numbers):
        return np.r_[math.log(numbers[0]) if len(numbers) == 1 else 0, noise(numbers)]

    metrics = score_probes([run_of(nothing, size, nothing)])
    assert (metrics["size"], metrics["size_beyond"], metrics["size_layer"]) == (100, 100, 1)
    assert metrics["log_error_size"] < 0.002 and metrics["size_control"] < 25
    assert not found_in(metrics) & {"larger", "sum"}
    assert metrics["digits_place_1"] < 20  # A size does not give the units.


def test_digits_are_found_and_their_sum_is_not_unless_it_is_there():
    def operands(*numbers):
        return np.concatenate(list(map(one_hot, numbers)))

    metrics = score_probes([run_of(operands)])
    assert metrics["digits"] == 100
    assert 95 < metrics["digits_beyond"] < 100  # No training number has a 0 in the hundreds.
    # Least squares misses a few of the pairs that share their first digit.
    assert metrics["larger"] > 90 and metrics["larger_beyond"] < 65  # It has no thousands.
    assert metrics["sum_place_1"] < 20
    metrics = score_probes([run_of(operands, lambda *numbers: one_hot(sum(numbers)))])
    assert (metrics["sum"], metrics["sum_layer"], metrics["digits_layer"]) == (100, 1, 0)


def test_vectors_that_only_tell_numbers_apart_give_nothing_however_many_layers_there_are():
    def another(layer):
        return lambda *numbers: noise((layer, numbers))

    metrics = score_probes([run_of(identity, *map(another, range(20)))])
    assert not found_in(metrics)
    assert metrics["larger_low"] < 50 < metrics["larger_high"]


@pytest.mark.parametrize("digits", [3, 4, 14])
def test_no_number_is_in_two_splits_and_position_tells_nothing(digits):
    split_of = {}
    for subject in get_args(Subject):
        for split, numbers in examples_of(subject, digits):
            for number in numbers:
                assert split_of.setdefault(number, split) == split
                assert len(str(number)) == digits + (split == "beyond")
    for split, count in COUNTS.items():
        pairs = [x.numbers for x in examples_of("larger", digits) if x.split == split]
        assert len({frozenset(pair) for pair in pairs}) == count
        assert sum(first > second for first, second in pairs) == count / 2


def answering(run, reply_to):
    answered = {}
    for name, task in open_questions(Wording(), 3, TaskOptions()).items():
        numbers = (map(int, re.findall(r"\d+", item.question)) for item in task.asked)
        replies = [Reply(str(reply_to(name, *pair))) for pair in numbers]
        answered[name] = task.run_of(task.grade("generate", replies))
    return with_answers(run, answered)


def test_the_gap_between_held_and_said():
    holds_larger = run_of(lambda *numbers: np.r_[numbers[0] > numbers[-1], noise(numbers)])
    # It always names the first number, and its sums are off by ten.
    run = answering(holds_larger, lambda name, a, b: a if name == "larger" else a + b + 10)
    probes = by_probe(score_probes([run]), [run])
    larger, total = probes["larger"], probes["sum"]
    assert (larger["best"], larger["answered"], larger["gap"]) == (100, 50, 50)
    assert larger["verdict"] == "holds_more" and 40 < larger["gap_low"] < 50
    assert 60 < total["answered"] < 67 and total["verdict"] == "says_more"
    assert probes["size"]["answered"] is None
    assert larger["by_layer"]["test"]["score"] == [100]

    perfect = answering(holds_larger, lambda name, a, b: max(a, b) if name == "larger" else a + b)
    assert score_probes([perfect])["larger_verdict"] == "level"


def test_a_model_is_not_said_to_hold_what_random_weights_hold_too():
    metrics = score_probes([answering(run_of(nothing), lambda *_: "I cannot say.")])
    assert metrics["larger_answered"] == metrics["sum_answered"] == 0
    assert metrics["larger_gap_low"] > 30 and metrics["larger_verdict"] == "like_control"
