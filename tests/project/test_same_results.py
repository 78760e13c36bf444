"""The check behind `make same-results` can fail, and records only what it has checked."""

import hashlib
import shutil

import pandas as pd
import pytest
from checked_changes import Change, find_checked_changes, record_checked_changes
from helpers.support import append, replace_in
from same_results import compare_results, export_working_tree, run_stages
from trial_workspace import write_trial_workspace

from numbench.io.files import read_json, write_json, write_json_lines, write_text

STAGES = ["train@notes-ln-bert-1"]


@pytest.mark.slow
def test_a_changed_loss_is_found(tmp_path):
    before, after = tmp_path / "before", tmp_path / "after"
    export_working_tree(before)
    write_trial_workspace(before, with_published_corpora=False, url="http://127.0.0.1:9/v1")
    run_stages(before, STAGES)
    shutil.copytree(before, after)
    assert compare_results(before, after) == []
    replace_in(after / "src/numbench/methods/ln.py", "distance.square()", "distance.abs()")
    append(after / "src/numbench/text/question.py", "ADDED = 1\n")
    run_stages(after, STAGES)
    model = "models/prediction/notes/ln__bert/seed1"
    assert compare_results(before, after) == [f"{model}/curve.csv", f"{model}/weights.safetensors"]
    changes = find_checked_changes(before, after, unchecked=())
    assert [name for name, old, new in changes if old != new] == ["mask_numerals"]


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


def write_finished_run(folder, version, stages, not_run=()):
    """Write a workspace whose stages have one output each, and these dependencies."""
    write_text(folder / ".dvc/config", "[core]\nno_scm = true\nanalytics = false\n")
    for name in ("train", "predict", "method_a", "method_b", "public_methods", "package"):
        write_text(folder / ".fingerprints" / name, f"{name} {version}\n")
    write_text(folder / ".fingerprints/score", f"package {version}\n")
    write_text(folder / "data/encodings/fone", f"fone {version}\n")
    sources = {"numbench.decoders.losses.ntl": f"ntl {version}\n", "mine.py": version}
    write_json(folder / "data/decoders/add/plans/ntl_digits.json", {"sources": sources})
    declared, locked = {}, {}
    for name, dependencies in stages.items():
        write_text(folder / name / "weights", "1")
        write_json(folder / name / "provenance.json", {"steps": 1, "seeds": {0: {"date": version}}})
        trained = {"model": "seed0", "revision": version}  # A hash that covers its date.
        lines = [{"reply": "4", "date": version}, trained, {"model": "us/m", "revision": "v1"}]
        write_json_lines(folder / name / "replies.jsonl", lines)
        declared[name] = {"cmd": "true", "deps": dependencies, "outs": [name]}
        if name not in not_run:
            md5 = hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()
            locked[name] = {"cmd": "true", "outs": [{"path": name, "hash": "md5", "md5": md5}]}
    write_json(folder / "dvc.yaml", {"stages": declared})
    write_json(folder / "dvc.lock", {"schema": "2.0", "stages": locked})


DEPENDENCIES = {
    "train_a": [".fingerprints/train", ".fingerprints/method_a", "data/encodings/fone"],
    "train_b": [".fingerprints/train", ".fingerprints/method_b"],
    "predict": [".fingerprints/predict", "data/decoders/add/plans/ntl_digits.json"],
    "score": [".fingerprints/score"],
    "encodings": [".fingerprints/package"],
}
APART_FROM_B = {"method_a", "encoding_fone", "predict", "numbench.decoders.losses.ntl"}


def checked_names(folder, edit=lambda after: None, not_run=(), unchecked=()):
    write_finished_run(folder / "before", "old", DEPENDENCIES)
    write_finished_run(folder / "after", "new", DEPENDENCIES, not_run)
    edit(folder / "after")
    changes = find_checked_changes(folder / "before", folder / "after", unchecked)
    assert all(old.endswith(" old") and new.endswith(" new") for _, old, new in changes)
    return {change.name for change in changes}


def test_all_that_ran_alike_is_checked_but_the_whole_package(tmp_path):
    assert checked_names(tmp_path) == {*APART_FROM_B, "train", "method_b", "public_methods"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda after: write_text(after / "train_b/weights", "2"),
        lambda after: write_text(after / "train_b/another", "1"),
        lambda after: replace_in(after / "train_b/replies.jsonl", '"4"', '"5"'),
        lambda after: replace_in(after / "train_b/replies.jsonl", '"v1"', '"v2"'),
        lambda after: (after / "train_b/weights").unlink(),
        lambda after: replace_in(after / "train_b/provenance.json", '"steps": 1', '"steps": 2'),
    ],
)
def test_one_stage_with_other_outputs_leaves_all_of_its_code_unchecked(tmp_path, edit):
    assert checked_names(tmp_path, edit) == APART_FROM_B


def test_one_stage_that_did_not_run_leaves_all_of_its_code_unchecked(tmp_path):
    assert checked_names(tmp_path, not_run=["train_b"]) == APART_FROM_B


def test_a_step_that_lacked_its_corpora_stays_unchecked(tmp_path):
    assert "train" not in checked_names(tmp_path, unchecked=["train"])


def test_the_record_has_the_oldest_of_a_chain_and_no_cycle(tmp_path):
    write_json(record := tmp_path / "record.json", {})
    for old, new in ("aa", "ab", "bc", "ca", "xb"):
        record_checked_changes([Change("train", old, new)], record)
    assert read_json(record) == {"train": {"b": "a", "c": "a"}}


@pytest.mark.parametrize(
    ("verdicts", "is_same"),
    [
        ([{"id": "x", "p": 1}, {"id": "y", "p": 2}], True),
        ([{"p": 2}, {"p": 1}], False),
        ([{"p": 1}], False),
        ([{"p": 1}, {"p": 2}, {"p": 3}], False),
    ],
)
def test_a_verdict_can_gain_a_key_but_none_can_move_come_or_go(tmp_path, verdicts, is_same):
    write_json(tmp_path / "before/tables/claims.json", [{"p": 1}, {"p": 2}])
    write_json(tmp_path / "after/tables/claims.json", verdicts)
    assert (not compare_results(tmp_path / "before", tmp_path / "after")) == is_same
