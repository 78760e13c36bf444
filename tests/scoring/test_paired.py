"""Paired intervals where few rows differ, the outcome `level`, and means over tasks."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from numbench.io.runs import Run
from numbench.scoring.leaderboard import rank_rows
from numbench.scoring.metric import Metric
from numbench.scoring.paired import Contrast, differences, paired_test
from numbench.scoring.pooling import mean_of_tasks, pooled_difference
from numbench.scoring.scores import score_metrics
from numbench.scoring.summary import summarise

TRIALS = 200


def guesses(right, prefix=""):
    ids = [f"{prefix}{at:05d}" for at in range(len(right))]
    columns = {"id": ids, "group": ids, "gold": 1.0, "pred_1": np.where(right, 1.0, 50.0)}
    return Run("task", "numerals", pd.DataFrame(columns))


def missing(count, of, start=0, prefix=""):
    return guesses(~np.isin(np.arange(of), np.arange(start, start + count)), prefix)


def difference(model, reference, metric="hit@1", **draws):
    runs = {"model": model, "reference": reference}
    return differences(runs, [Contrast("model", "reference", metric)], **draws)[0]


def coverages(groups, size, gains, losses, is_whole):
    """How often our interval and that of resampling alone hold the truth, in percent."""
    draw, covered = np.random.default_rng(0), np.zeros(2)
    names = np.repeat(np.arange(groups), size)
    for _ in range(TRIALS):
        luck = draw.random(groups)[names] if is_whole else draw.random(len(names))
        rights = {"model": luck < 1 - losses, "reference": luck >= gains}
        metrics = {name: [Metric(100.0 * right)] for name, right in rights.items()}
        model, reference = score_metrics(names, metrics, 400).values()
        ours = paired_test(change := model - reference, model.value, reference.value)
        for at, (low, high) in enumerate([(ours.low, ours.high), change.estimate.interval()]):
            covered[at] += low <= 100 * (gains - losses) <= high
    return (100 * covered / TRIALS).tolist()


@pytest.mark.parametrize(
    ("groups", "size", "gains", "losses", "is_whole"),
    [(100, 1, 0.0125, 0, True), (60, 5, 0, 0.025, True), (40, 10, 0.004, 0, False)],
    ids=["rows", "repeated rows", "passages"],
)
def test_the_truth_is_covered_where_few_rows_differ(groups, size, gains, losses, is_whole):
    ours, resampled = coverages(groups, size, gains, losses, is_whole)
    assert ours >= 95 and resampled < 85


@pytest.mark.parametrize(("groups", "size"), [(200, 1), (40, 10)], ids=["rows", "passages"])
def test_an_interval_is_not_too_wide_where_many_differ(groups, size):
    assert 94 <= coverages(groups, size, 0.2, 0.15, is_whole=False)[0] <= 98.5


def test_with_no_differing_row_every_interval_has_a_width():
    run = [missing(10, of=40)]
    found = difference(run, run)
    exact = 100 * (1 - 0.025 ** (1 / 40))
    assert (found.low, found.high, found.p) == pytest.approx((-exact, exact, 1))
    for metric in ("lmae", "mdae", "mdape", "off_by_2", "magnitude_f1"):
        found = difference(run, run, metric)
        assert found.low == -found.high < 0


def test_a_rare_class_gets_the_width_of_its_own_examples():
    gold = ["spam"] * 20 + ["ham"] * 980
    ids = list(map(str, range(1000)))
    records = pd.DataFrame({"id": ids, "group": ids, "gold": gold, "pred": gold})
    run = [replace(Run("task", "labels", records), positive="spam")]
    assert difference(run, run, "accuracy").is_level and difference(run, run, "recall").high > 15
    found = summarise({"": run})[""]
    expected = (100 * 0.025 ** (1 / 1000), 100 * 0.025 ** (1 / 20))
    assert (found["accuracy_low"], found["recall_low"]) == pytest.approx(expected, abs=1e-3)


def test_a_pair_has_one_interval_whatever_is_tested_beside_it_and_either_way_round():
    model, reference = ([missing(x + 9 * seed, 90, x) for seed in range(3)] for x in (10, 25))
    found, among_many = (difference(model, reference, draws=x) for x in (10_000, 25_000))
    mirrored = difference(reference, model)
    assert (found.low, found.high) == (among_many.low, among_many.high)
    assert (found.low, found.high) == pytest.approx((-mirrored.high, -mirrored.low))


@pytest.mark.parametrize(
    ("losses", "gains", "rows", "outcome"),
    [
        (0, 0, 149, "level"),  # With no differing row, the 90% interval ends at 1 - 0.05^(1/n).
        (0, 0, 148, "undecided"),
        (12, 12, 1000, "level"),
        (100, 100, 1000, "undecided"),
        (10, 0, 1000, "worse"),  # It is small, but real.
        (0, 4, 100, "undecided"),
        (0, 7, 100, "better"),
    ],
)
def test_the_outcome(losses, gains, rows, outcome):
    found = difference([missing(losses, rows)], [missing(gains, rows, start=losses)])
    assert found.outcome(found.p) == outcome


def test_only_a_rate_can_be_level():
    run = [missing(10, of=500)]
    assert difference(run, run, "lmae").outcome(1) == "undecided"


def test_four_rows_set_no_rank_apart():
    standings = rank_rows({"task": {"a": [missing(0, 200)], "b": [missing(4, 200)]}})["task"]
    assert [row["rank_best"] for row in standings.values()] == [1, 1]


def test_variants_of_one_problem_are_no_further_evidence():
    def tasks(prefixes):
        pairs = [
            (missing(0, 100 - x, prefix=y), missing(3, 100 - x, prefix=y)) for x, y in prefixes
        ]
        return [({"A": [a], "B": [b]}, "hit@1") for a, b in pairs]

    apart, shared = (pooled_difference(tasks(enumerate(x))) for x in ("abcd", "aaaa"))
    assert apart.effect == shared.effect and (apart.groups, shared.groups) == (394, 100)
    assert apart.high < 0 < shared.high


def test_each_task_weighs_the_same_in_the_mean_which_has_a_width_at_100():
    runs = [missing(0, 20, prefix="a"), missing(90, 180, prefix="b")]
    assert mean_of_tasks(runs)["mean_of_tasks"] == 75
    perfect = mean_of_tasks([missing(0, 50, prefix=x) for x in "ab"])
    assert perfect["mean_of_tasks_low"] == pytest.approx(100 * 0.025 ** (1 / 100), abs=1e-3)
