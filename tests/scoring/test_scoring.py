from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers.support import write_csv
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from numbench.io.runs import Run
from numbench.report.formats import to_csv, to_markdown
from numbench.report.table import Figure, Table
from numbench.runs.claims import rule_on
from numbench.scoring.bootstrap import bootstrap
from numbench.scoring.drop import score_answers, score_spans
from numbench.scoring.metric import Metric
from numbench.scoring.paired import Contrast, differences, holm, mcnemar, paired_test
from numbench.scoring.scores import score_metrics
from numbench.scoring.statistics import (
    class_counts,
    f1_of,
    mean_of,
    median_of,
    precision_of,
    recall_of,
)
from numbench.scoring.summary import summarise
from numbench.studies.prediction.examples import pick_samples
from numbench.tasks.baselines import labels, numerals

TRIALS = 400


def rate_of(flags, within=None):
    return mean_of(100.0 * flags, within)


def run_of(**columns):
    ids = [f"{at:05d}" for at in range(len(columns["gold"]))]
    grading = "labels" if "pred" in columns else "numerals"
    return Run("task", grading, pd.DataFrame({"id": ids, "group": ids, **columns}))


def test_numerals_worked_by_hand(here, numbench):
    rows = [(9, 9, 1), (99, 9, 99), (0, 0, 1), (0, 999, 1), (9999, "no idea", 9999)]
    found = numbench("score", write_csv("t.csv", [("gold", "pred_1", "pred_2"), *rows])).json
    expected = {"n": 5, "hit@1": 40, "hit@3": 80, "hit@10": 80, "mdae": 90, "mdape": 90.9091}
    expected |= {"off_by_2": 40, "off_by_3": 20, "off_by_4": 20, "unanswered": 20}
    # The log errors are 0, 1, 0, 3 and, for no answer, 4. Two of five bins have an F1 of 2/3.
    expected |= {"lmae": 1.6, "magnitude_accuracy": 40, "magnitude_f1": 26.6667}
    assert {key: found[key] for key in expected} == expected


def test_an_infinite_median_is_null(here, numbench):
    found = numbench("score", write_csv("t.csv", [("gold", "pred_1"), (0, 1), (0, 2), (1, 1)])).json
    assert found["mdape"] is None and found["mdae"] == 1


def test_large_values_are_told_apart():
    run = run_of(gold=[16_777_217.0, 1e308], pred_1=[16_777_216.0, 1e308])
    assert summarise({"a": [run]})["a"]["hit@1"] == 50


def test_slices():
    flags = {"year": [True, False, False, False], "apostrophe": [False, True, False, False]}
    found = summarise({"a": [run_of(gold=[1990, 39, 5, 6], pred_1=[1, 39, 5, 1], **flags)]})["a"]
    expected = {"hit@1_year": 0, "hit@1_not_year": 66.6667, "n_year": 1}
    expected |= {"hit@1_from_apostrophe": 25, "hit@1_not_apostrophe": 33.3333}
    assert found.items() >= expected.items()


def test_labels_worked_by_hand():
    run = run_of(gold=list("ssshh"), pred=list("sshsh"), leaked=[True, False, False, True, False])
    run = replace(run, positive="s")
    found = summarise({"a": [run, run.with_records(run.records.assign(pred=list("ssshh")))]})["a"]
    expected = {"accuracy": 80, "f1": 83.3333, "accuracy_sd": 28.2843, "f1_not_leaked": 83.3333}
    assert found.items() >= expected.items()


def test_more_than_two_classes_get_macro_averages():
    found = summarise({"a": [run_of(gold=list("aabc"), pred=list("abbb"))]})["a"]
    assert (found["precision"], found["recall"], found["f1"]) == (44.4444, 50, 38.8889)


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from("abc"), st.integers(1, 4)), min_size=1
    )
)
def test_class_scores_are_scikit_learns(rows):
    gold, predicted, weights = map(np.array, zip(*rows, strict=True))
    classes = sorted({*gold, *predicted})
    expected = precision_recall_fscore_support(
        gold, predicted, average="macro", sample_weight=weights, zero_division=0
    )
    counts = class_counts(gold, predicted, classes)
    for measure, value in zip((precision_of, recall_of, f1_of), expected, strict=False):
        assert measure(counts)(weights[None]) == pytest.approx(100 * value)


@given(
    st.lists(st.tuples(st.integers(0, 99), st.integers(0, 3)), min_size=1).filter(lambda x: x[0][1])
)
def test_a_weighted_median_is_that_of_the_repeated_rows(rows):
    values, weights = map(np.array, zip(*rows, strict=True))
    assert median_of(values)(weights[None]) == np.median(np.repeat(values, weights))


@pytest.mark.parametrize("heavy", [slice(0), slice(50), slice(900, 1000), slice(-50, None)])
def test_a_weighted_median_is_found_however_far_from_the_middle_row(heavy):
    draw = np.random.default_rng(0)
    values, within = draw.permutation(3000), draw.random(3000) < 0.8
    weights = draw.integers(3, size=(5, 3000))
    weights[0, np.argsort(values)[heavy]] = 100
    expected = [np.median(np.repeat(values[within], row[within])) for row in weights]
    assert median_of(values, within)(weights).tolist() == expected


def test_masked_answer_scores_forgive_the_number():
    scores = score_answers(["23-yard", "47 feet"], pa.table({"answers": [[["47-yard"]]] * 2}))
    assert scores["em"] == [0, 0] and scores["em_masked"] == [1, 0]


def test_a_span_of_the_original_text_is_scored_masked_too():
    examples = pa.table({"original": ["a 23-yard run"], "answers": [[["47-yard"]]]})
    scores = score_spans([2], [9], examples)
    assert (scores["em"], scores["em_masked"], scores["f1_masked"]) == ([0], [1], [1])


def test_a_written_score_of_nothing_or_everything_has_an_interval():
    ids = list(map(str, range(200)))
    columns = {
        "id": ids,
        "group": ids,
        "gold": "1",
        "read": "1",
        "cut_short": False,
        "echoed": False,
    }
    for is_right, expected in ((False, (0, 1.8275)), (True, (98.1725, 100))):  # 1 - 0.025^(1/200)
        graded = {"correct": is_right, "digits_right": 0.0, "relative_error": 0.0}
        found = summarise({"a": [Run("t", "written", pd.DataFrame(columns | graded))]})["a"]
        assert (found["exact_low"], found["exact_high"]) == pytest.approx(expected, abs=1e-3)


def passages(draw, shift=0.0):
    """Hits in 120 passages of 5, at a rate of 30% plus `shift` that varies much between them."""
    rates = np.repeat(draw.beta(0.6, 1.4, 120), 5)
    return lambda own=0.0: (
        draw.random(600)
        < rates + (shift + own) * np.where(shift + own > 0, (1 - rates) / 0.7, rates / 0.3)
    )


GROUPS = np.repeat(np.arange(120), 5)


def coverage(groups, seeds, seed_spread, use_spread=True):
    draw, covered = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        hits = passages(draw)
        runs = [rate_of(hits(draw.normal(0, seed_spread))) for _ in range(seeds)]
        estimate = bootstrap(groups, {0: runs}, 300)[0]
        low, high = (
            estimate.interval() if use_spread else np.percentile(estimate.resampled, [2.5, 97.5])
        )
        covered += low <= 30 <= high
    return 100 * covered / TRIALS


def test_intervals_cover_95_percent_and_would_not_if_rows_were_resampled():
    assert 92 <= coverage(GROUPS, 1, 0) <= 97.5
    assert coverage(np.arange(600), 1, 0) < 88


def test_intervals_cover_the_spread_of_seeds_too():
    assert 93 <= coverage(GROUPS, 3, 0.08) <= 99
    assert coverage(GROUPS, 3, 0.08, use_spread=False) < 85


@pytest.mark.parametrize(("seeds", "seed_spread", "least"), [(1, 0, 3), (3, 0.05, 1.5)])
def test_equal_models_are_called_different_5_percent_of_the_time(seeds, seed_spread, least):
    draw, alarms = np.random.default_rng(1), 0
    for _ in range(TRIALS):
        hits = passages(draw)
        runs = {
            name: [Metric(100.0 * hits(draw.normal(0, seed_spread))) for _ in range(seeds)]
            for name in "ab"
        }
        first, second = score_metrics(GROUPS, runs, 400).values()
        alarms += paired_test(first - second, first.value, second.value).p < 0.05
    assert least <= 100 * alarms / TRIALS <= 7.5


def test_six_errors_against_eleven_are_noise():
    gold = np.array(["a"] * 1115)
    first, second = (
        run_of(gold=gold, pred=np.where(np.arange(1115) < n, "b", "a")) for n in (6, 11)
    )
    assert mcnemar(np.arange(1115) >= 6, np.arange(1115) >= 11) == 2 / 2**5
    (found,) = differences({"a": [first], "b": [second]}, [Contrast("a", "b", "accuracy")])
    assert found.p >= found.mcnemar_p == 0.0625 and found.low < 0
    assert found.effect == pytest.approx(500 / 1115)


def test_a_difference_in_accuracy_stays_within_100_points():
    gold = np.array(["a"] * 30)
    right, wrong = (run_of(gold=gold, pred=np.array([label] * 30)) for label in "ab")
    seeds = {"a": [right, wrong, right], "b": [wrong, right, wrong]}
    (found,) = differences(seeds, [Contrast("a", "b", "accuracy")])
    assert (found.low, found.high) == (-100, 100)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])


@pytest.mark.parametrize(
    ("metric", "p", "expects_gain", "expected"),
    [
        ("hit@1", 0.01, True, "supported"),
        ("mdae", 0.01, True, "contradicted"),
        ("mdape", 0.01, False, "supported"),
        ("hit@1", 0.05, True, "inconclusive"),
    ],
)
def test_the_verdict_on_a_rise(metric, p, expects_gain, expected):
    # From guesses of 1 to those of 3, hits rise where 3 is the answer, and errors where 1 is.
    gold = np.full(20, 3.0 if metric == "hit@1" else 1.0)
    runs = {name: [run_of(gold=gold, pred_1=np.full(20, x))] for name, x in (("a", 3), ("b", 1))}
    (rise,) = differences(runs, [Contrast("a", "b", metric)], draws=10)
    assert rise.effect > 0
    assert rule_on(rise, p, expects_gain) == expected
    assert rule_on(replace(rise, groups=19), p, expects_gain) == "inconclusive"


def test_baselines_of_numerals():
    train = np.array([7.0, 7, 2, 2, 100, 9, 50])
    test = pa.table(
        {"passage": list("aaaaab"), "start": [0, 9, 12, 20, 30, 0], "gold": [4.0, 5, 6, 8, 8, 1]}
    )
    assert numerals.mode(train, test)[0] == [2, 7, 9, 50, 100]
    assert numerals.median(train, test)[0] == [7, 9, 2, 50, 100]
    copied = numerals.copy(train, test)
    assert copied[1][:4] == [8, 6, 4, 2] and copied[5] == [2, 7, 9, 50, 100]


def test_baselines_of_labels():
    known = ["win 12345", "prize 999999", "hello", "at 5", "hello you"], list("sshhh")
    assert labels.majority(*known, ["win"]) == ["h"]
    assert labels.digit_count(*known, ["hello 77777", "win 1"]) == ["s", "h"]
    assert labels.tfidf(*known, ["win prize", "hello"]) == ["s", "h"]


def test_samples_are_picked_by_the_rule():
    errors = pd.DataFrame({"cel": [0, 0, 3, 5], "reg": [0, 1, 1, 4]}, index=list("wxyz"))
    assert dict(pick_samples(errors)) == {
        "only cel is right": "x",
        "cel is nearest by most": "x",
        "reg is nearest by most": "y",
        "all are farthest": "z",
    }


def test_a_table_keeps_text_as_text():
    table = Table(
        "t", "T", "C", ["name", "x", "paper"], [["=a|b_c *d*", Figure(-1.26, -2, 0), Figure(3)]]
    )
    assert to_csv(table) == "name,x,x low,x high,x paper,caption\n'=a|b_c *d*,-1.26,-2,0,3,C\n"
    assert r"| =a\|b_c \*d\* | -1.3 [-2.0, 0.0] | 3.0 |" in " ".join(to_markdown(table).split())
