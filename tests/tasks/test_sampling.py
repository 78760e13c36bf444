"""Samples of numerals: whole passages, or spread over them all."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from helpers.support import (
    PLACES,
    editing_params,
    load,
    read_params,
    run_reports,
    run_stage,
    write_csv,
)
from hypothesis import given
from hypothesis import strategies as st

from numbench.io.errors import UserError
from numbench.studies.registry import parse_workspace
from numbench.tasks.sampling import spread_sample


@pytest.fixture
def sampled(finished):
    """Masks a corpus of 300 passages with eight numerals each, and returns its examples."""
    texts = [
        f"In {first} {second} " + " and ".join(f"{at + n} legs" for n in range(8))
        for at, first in enumerate(PLACES)
        for second in PLACES[:5]
    ]
    write_csv("long.csv", [("text",), *zip(texts)])

    def mask(**sample):
        with editing_params() as params:
            params["files"]["long"] = {"path": "long.csv"}
            params["prediction"]["corpora"]["long"] = {"sample": sample}
        run_stage("prepare", "file", "long")
        run_stage("mask", "numerals", "long")
        return pd.read_parquet("data/examples/prediction/long/examples.parquet")

    return mask


def per_passage(examples, split="test"):
    return examples[examples["split"] == split].value_counts("group")


def test_a_spread_sample_reaches_every_passage_and_the_other_takes_whole_ones(sampled):
    passages = len(per_passage(everything := sampled()))
    assert sampled(spread=True).equals(everything)
    assert per_passage(sampled(test=passages + 5)).tolist() == [8] * -(-(passages + 5) // 8)
    spread = sampled(test=passages + 5, train=7, spread=True)
    assert per_passage(spread).tolist() == [2] * 5 + [1] * (passages - 5)
    assert per_passage(spread, "train").tolist() == [1] * 7
    assert per_passage(spread, "validation").equals(per_passage(everything, "validation"))


@pytest.mark.slow
def test_a_spread_sample_is_trained_on_and_its_caption_says_so(sampled):
    sampled(train=20, validation=10, test=30, spread=True)
    run_stage("prepare", "vocabulary", "long", "small")
    run_stage("train", "numerals", "long", "cel", "small", "0")
    run_stage("predict", "numerals", "long", "cel", "small")
    run_reports("score", "tables")
    assert load("metrics/prediction/long/cel.json")["n"] == 30
    table = Path("tables/prediction_table3.md").read_text()
    assert table.count("so long ones weigh less") == 1 and "ut of date" not in table
    with editing_params() as params:
        params["prediction"]["corpora"]["long"]["sample"]["spread"] = False
    run_reports("tables")
    assert "cel, cel_median on long (changed: sample)" in Path("tables/findings.md").read_text()


def test_texts_cannot_be_spread():
    params = read_params()
    params["masking"]["corpora"]["sms"] = {"sample": {"test": 9, "spread": True}}
    with pytest.raises(
        UserError, match=r"masking.corpora.sms.sample: `spread` is for the numerals"
    ):
        parse_workspace(params)


@given(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=30), st.integers(1, 30))
def test_a_sample_takes_one_of_each_group_before_a_second(groups, most):
    ids = [f"id{at}" for at in range(len(groups))]
    rows = spread_sample(ids, groups, most)
    taken, whole = Counter(groups[row] for row in rows), Counter(groups)
    assert len(rows) == min(most, len(ids)) and {*rows} <= {*spread_sample(ids, groups, most + 1)}
    assert all(taken[group] >= min(whole[group], max(taken.values()) - 1) for group in whole)
    backwards = spread_sample(ids[::-1], groups[::-1], most)
    assert {ids[row] for row in rows} == {ids[::-1][row] for row in backwards}
