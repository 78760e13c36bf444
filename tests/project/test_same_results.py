"""The check behind `make same-results` can fail."""

import shutil

import pandas as pd
import pytest
from same_results import compare_results, export_working_tree, run_stages
from support import replace_in
from trial_workspace import write_trial_workspace

from numbench.io.files import write_json

STAGES = ["train@notes-ln-bert-1"]


@pytest.mark.slow
def test_a_changed_loss_is_found(tmp_path):
    before, after = tmp_path / "before", tmp_path / "after"
    write_trial_workspace(before, with_published_corpora=False)
    export_working_tree(before)
    run_stages(before, STAGES)
    shutil.copytree(before, after)
    assert compare_results(before, after) == []
    replace_in(after / "src/numbench/methods/ln.py", "distance.square()", "distance.abs()")
    run_stages(after, STAGES)
    model = "models/prediction/notes/ln__bert/seed1"
    assert compare_results(before, after) == [f"{model}/curve.csv", f"{model}/weights.safetensors"]


@pytest.mark.parametrize(
    ("metrics", "is_same"), [({"a": 1, "b": 2}, True), ({"a": 1.000001}, False), ({}, False)]
)
def test_a_metric_can_be_added_but_not_moved_or_lost(tmp_path, metrics, is_same):
    write_json(tmp_path / "before/metrics/cell.json", {"a": 1})
    write_json(tmp_path / "after/metrics/cell.json", metrics)
    assert (not compare_results(tmp_path / "before", tmp_path / "after")) == is_same


@pytest.mark.parametrize(
    ("flags", "is_same"),
    [({"a": [True], "b": [True]}, True), ({"a": [False]}, False), ({"b": [True]}, False)],
)
def test_so_can_a_flag(tmp_path, flags, is_same):
    for version, columns in {"before": {"a": [True]}, "after": flags}.items():
        (tmp_path / version / "predictions").mkdir(parents=True)
        pd.DataFrame(columns).to_parquet(tmp_path / version / "predictions/flags.parquet")
    assert (not compare_results(tmp_path / "before", tmp_path / "after")) == is_same


def test_comparing_nothing_is_an_error(tmp_path):
    with pytest.raises(SystemExit, match="no result to compare"):
        compare_results(tmp_path, tmp_path)
