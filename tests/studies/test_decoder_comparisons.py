"""What makes a comparison of decoders fair: equal trials, rivals, seeds, and time to learn."""

import re
from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from helpers.small_decoders import SUMS, run_study, set_up
from helpers.support import ROOT, editing_params, load, run_reports, run_stage

from numbench.config.base import parse_settings
from numbench.io.errors import UserError
from numbench.io.files import write_json
from numbench.runs.cell import Cell, Layout, Role
from numbench.studies.decoders.learning import is_still_improving
from numbench.studies.decoders.params import Decoders
from numbench.studies.decoders.trials import more_rates, plan_trials

METHODS = {
    "cel_digits": {},
    "ntl_digits": {"loss": {"weight": [0.1, 1]}},
    "heavy": {"method": "ntl_digits", "loss": {"weight": 3}, "rivals": ["ntl_digits"]},
    "cel_xval": {},
}


def section_of(methods, **training):
    content = {"tasks": {"add": SUMS}, "methods": methods, "training": training}
    return parse_settings(Decoders, content)


def test_a_rival_with_no_options_gets_as_many_trials_within_the_same_rates():
    section = section_of(METHODS, learning_rates=[1e-3, 4e-3])
    plain, listed = (plan_trials(section, "add", x) for x in ("cel_digits", "ntl_digits"))
    assert sorted(x["learning_rate"] for x in plain.values()) == [1e-3, 1.41e-3, 2e-3, 4e-3]
    assert {(x["learning_rate"], x["loss"]["weight"]) for x in listed.values()} == {
        (rate, weight) for rate in (1e-3, 4e-3) for weight in (0.1, 1)
    }
    assert more_rates([1e-3], 3) == [1e-3, 2e-3, 5e-4]


def test_an_empty_list_of_options_is_refused():
    section = section_of({"cel_digits": {}, "ntl_digits": {"loss": {"weight": []}}})
    with pytest.raises(UserError, match=r"ntl_digits\.loss\.weight is an empty list"):
        plan_trials(section, "add", "cel_digits")


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("compared")):
        set_up(METHODS, {"add": SUMS | {"limit": 60}}, seeds=(0, 1))
        run_study("add", METHODS)
        run_reports("score", "tables")
    return folder


@pytest.mark.slow
def test_the_table_has_the_trials_the_chosen_option_and_the_verdict_against_a_rival(compared):
    table = pd.read_csv(compared / "tables/decoders.csv").set_index("method")
    search = load(compared / "predictions/decoders/add/ntl_digits/provenance.json")["seeds"]["1"]
    best = max(search["search"], key=search["search"].get)
    assert best == f"0.001 with {table.loc['ntl_digits', 'options']}"
    assert table.loc["heavy", "against its rivals"].endswith("Number Token Loss on digits")
    text = (compared / "tables/decoders.md").read_text()
    assert "every method is the best of 2 trials" in text and "on digits (heavy)" in text
    assert re.search(r"96 examples of drills/add of up to 3 digits, \d+ of them distinct", text)
    pairs = {(x["model"], x["reference"]) for x in load(compared / "tables/claims.json")}
    assert {("heavy", "cel_digits"), ("heavy", "ntl_digits")} <= pairs


@pytest.mark.slow
def test_xval_is_judged_by_its_relative_error(compared):
    claims = load(compared / "tables/claims.json")
    assert [x["metric"] for x in claims if x["model"] == "cel_xval"] == ["median_relative_error"]
    assert "relative error" in pd.read_csv(compared / "tables/decoders.csv")


@pytest.mark.slow
def test_each_seeds_score_is_shown_and_a_task_first_names_its_method(compared):
    metrics = load(compared / "metrics/decoders/add/heavy.json")
    for seed in (0, 1):
        rows = pd.read_parquet(
            compared / f"predictions/decoders/add/heavy/heavy.seed{seed}.parquet"
        )
        exact = 100 * rows[rows["digits"] <= 3]["correct"].mean()
        assert metrics[f"exact_seed_{seed}"] == pytest.approx(exact, abs=1e-3)
    assert "seed 1" in pd.read_csv(compared / "tables/decoders_seeds.csv")
    first = (compared / "tables/findings.md").read_text().splitlines()[0]
    assert first.startswith("- **Which method is best for unpadded sums?** Use cross-entropy")


def test_a_further_seed_trains_no_other_again(here, capsys):
    set_up(["cel_digits"], {"add": SUMS}, seeds=(0, 1), training={"learning_rates": [1e-3, 2e-3]})
    for seeds, trainings in (([0, 1], 3), ([0, 1, 2], 1)):
        with editing_params() as params:
            params["seeds"] = seeds
        run_stage("prepare", "decoders", "add")
        capsys.readouterr()
        run_stage("train", "decoder", "add", "cel_digits")
        assert capsys.readouterr().err.count("Training on") == trainings
    assert len(list(Path("models/decoders/add/cel_digits").glob("seed*/model.safetensors"))) == 3


@pytest.mark.parametrize(
    ("validation", "losses", "is_improving"),
    [
        ([1, 5, 10, 20], [2, 2, 2, 2], True),
        ([0, 0, 0, 0], [2, 1.8, 1.5, 1], True),
        ([10, 30, 30, 30], [2, 1, 1, 1], False),
        ([10, 50, 90, 100], [2, 1, 0.5, 0.1], False),
    ],
)
def test_a_method_is_still_improving_if_either_curve_still_moves(
    here, validation, losses, is_improving
):
    record = {"validation": validation, "losses": dict(enumerate(losses))}
    write_json(Path("provenance.json"), {"settings": {}, "seeds": {"0": record}})
    cell = Cell("decoders", "add", "m", Role.TRAINED, here, layout=Layout.ENTRY_FOR_EACH_SEED)
    assert is_still_improving(cell) == is_improving


@pytest.mark.parametrize("task", ["add_long", "subtract_long"])
def test_the_published_local_models_reach_the_floor_at_100_digits(task):
    metrics = load(ROOT / f"profiles/decoders/metrics/decoders/{task}/cel_local.json")
    assert metrics["seeds"] == 5 and metrics["digits_trained"] == 6
    assert min(metrics["exact_digits_100"], metrics["exact_at_100_chain"]) >= 99


def test_no_published_method_that_was_still_improving_is_called_worse():
    claims = load(ROOT / "profiles/decoders/tables/claims.json")
    (behind,) = (
        x
        for x in claims
        if (x["model"], x["metric"], x["setting"]["task"]) == ("ln_digits", "exact", "add")
    )
    assert behind["high"] < 0
    assert (behind["outcome"], behind["verdict"]) == ("not learnt at this budget", "inconclusive")


def test_a_method_that_gains_only_on_longer_numbers_is_not_recommended():
    findings = (ROOT / "profiles/decoders/tables/findings.md").read_text()
    assert "best for long sums?** Use local attention" in findings
    assert "best for padded comparisons?** Use cross-entropy" in findings
