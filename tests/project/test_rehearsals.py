"""Every script in benchmarks/ runs, offline and at toy size. None of its times means anything.

The script `NAME.py` is rehearsed by `test_NAME` here, or by another test that calls `NAME.main()`.
Some of analyses/ are run here too.
"""

import importlib
import json
import shutil
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import whole_split
from helpers.small_models import make_causal
from helpers.support import ROOT, animal_rows, call, load, write_csv

from numbench.io.runs import Run

pytestmark = pytest.mark.slow

BENCHMARKS = ROOT / "benchmarks"


@pytest.fixture
def printed(monkeypatch, capsys):
    """Runs a script in this process, and returns what it printed."""

    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")  # So that a script's own choice is undone.
        capsys.readouterr()
        importlib.import_module(script).main()
        return capsys.readouterr().out

    return run


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def committed(name):
    return load(BENCHMARKS / f"results/{name}.json")


def test_every_script_has_a_rehearsal():
    scripts = [file.stem for file in BENCHMARKS.glob("*.py") if "__main__" in file.read_text()]
    assert "speed" in scripts
    tests = "".join(file.read_text() for file in ROOT.glob("tests/**/test_*.py"))
    not_here = [name for name in scripts if f"test_{name}" not in globals()]
    assert [name for name in not_here if f" {name}.main()" not in tests] == []


def test_speed(here):
    options = ("--rehearse", "--json", "--rounds", 1, "--steps", 1)
    figures = json.loads(call(sys.executable, BENCHMARKS / "speed.py", *options).stdout)
    assert {key for key in committed("speed") if not key.startswith("titles")} <= figures.keys()
    assert all(figures[key] > 0 for key in figures if key.endswith(("per_second", "peak_mb")))
    assert "titles_300_peak_mb" in figures and "rehearsal" in figures["data"]


def test_step_cost(here, printed):
    costs = json.loads(printed("step_cost", "--rehearse", "--json", "--workloads", "ft_cel", "sms"))
    assert list(costs) == ["stock", "ft_cel", "sms"]
    for name, cost in costs.items():
        assert cost.keys() == committed("step_cost")[name].keys() and cost["attention_calls"] == 1


def test_gpu_check(here, printed, monkeypatch, capsys):
    monkeypatch.setattr("gpu_check.tests_pass", lambda device: True)  # They are in this suite.
    monkeypatch.setattr("gpu_check._SHARING", 1)
    monkeypatch.setenv("NUMBENCH_CUDA_GRAPHS", "0")
    with pytest.raises(SystemExit, match="0"):
        printed("gpu_check", "--rehearse", "--json")
    figures = json.loads(capsys.readouterr().out)
    assert figures["tokens_per_second"]["drop"].keys() == {"trainer", "plain", "graphs"}
    assert figures["ft_cel_in_1_processes"] > 0


def test_causal_scoring(here, printed):
    file = write_csv("animals.csv", [("text", "label"), *animal_rows()])
    options = ("--model", make_causal(here / "model"), "--on", file, "--questions", 2)
    figures = json.loads(printed("causal_scoring", *options))
    assert set(figures["same_ranking_as_whole_texts"].values()) == {2}


def test_decoder_training(here, printed, monkeypatch):
    monkeypatch.setattr("decoder_training.ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    options = ("--model", make_causal(here / "model", "llama"), "--rounds", 1, "--steps", 1)
    figures = json.loads(printed("decoder_training", *options))
    assert figures.keys() == committed("decoder_training").keys()
    assert figures["speedup_over_trainer"] > 0


def test_reading(printed):
    runs = json.loads(printed("reading", "--mb", 0.05))["runs"]
    assert runs.keys() == committed("reading")["runs"].keys()
    assert all(run["peak_mb"] > 0 for run in runs.values())


def test_interfaces(printed):
    options = ("--against", "HEAD", "--rehearse", "--json", "--only", "help", "score")
    figures = json.loads(printed("interfaces", *options))
    assert list(figures) == ["help", "score_small"]
    assert figures["score_small"]["input"].startswith("60 replies")
    for key in ("speedup", "seconds", "against_seconds", "peak_mb", "against_peak_mb"):
        assert all(each[key] > 0 for each in figures.values())


def test_tokens(finished, printed):
    prediction, *masking = records(printed("tokens"))
    assert [record["corpus"] for record in masking] == ["animals", "who"]
    # "In olda newb the dog has [MASK] legs." and the two special tokens.
    assert prediction["tokens_in_one_pass"] == {
        x: 11 * n for x, n in prediction["examples"].items()
    }


def test_audit_errors(printed):
    shares = records(printed("audit_errors", "--trials", 1))
    assert all(x["leans"] + x["inconclusive"] + x["does_not_lean"] == 100 for x in shares)
    verdicts = {x["leaning"]: x["leans"] for x in shares if x["texts"] == 300 and not x["noise"]}
    assert (verdicts[0], verdicts[0.1]) == (0, 100)


def test_audit_examples(finished, printed, monkeypatch):
    ours = "models/masking/sms/num__tiny"
    shutil.copytree("models/masking/animals/num__small", ours)
    shutil.copytree("data/examples/masking/animals", "data/examples/masking/sms")
    monkeypatch.setattr("audit_examples.SENTIMENT", f"{ours}/seed0")
    found = json.loads(printed("audit_examples"))
    assert list(found) == ["sms/num", "tfidf", f"{ours}/seed0"]
    for each in found.values():
        assert each["default"]["n_classified"] <= each["full"]["n_classified"]
        assert each["default"]["verdict"] == each["full"]["verdict"]


def test_the_analyses_of_a_finished_workspace(finished, printed):
    (auc,) = records(printed("check_auc", "--corpora", "animals"))
    assert auc["other_numeral"] > 0.9 and auc["other_numeral_no_context"] < 0.7
    estimates = {row["cell"]: row for row in records(printed("whole_split", "animals"))}
    assert estimates["cel"]["hit@1"] == load("metrics/prediction/animals/cel.json")["hit@1"]
    (trial,) = records(printed("tune", "cel", "--corpora", "animals", "--set", '{"epochs": 1}'))
    assert trial["epochs"] == [trial["hit@1"]]
    options = ("--corpus", "animals", "--epochs", 1, "--seeds", 0)
    readings = json.loads(printed("loss_num_readings", *options))["readings"]
    assert len(readings) == 5 and readings["cel"]["hit@1"]["effect"] == 0


def test_a_spread_sample_is_weighted_back_by_each_passages_numerals():
    """Half right in a passage of eight numerals, and wrong in one of two: four hits in ten."""
    run = pd.DataFrame({"group": [*"aab"], "gold": [1.0, 2.0, 3.0], "pred_1": [1.0, 0.0, 0.0]})
    hits = whole_split.weighted_hits(Run("wp", "numerals", run), Counter(a=8, b=2))
    as_it_is, with_b_twice = [1, 1, 1], [1, 1, 2]
    assert hits(np.array([as_it_is, with_b_twice])) == pytest.approx([40, 100 * 4 / 12])
