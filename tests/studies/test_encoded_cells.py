"""Encodings in the pipeline: their cells, the search for a learning rate, and the probes."""

import re
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from dvc.repo import Repo
from helpers.support import (
    ROOT,
    append,
    editing_params,
    load,
    read_params,
    run_reports,
    run_stage,
    table_text,
)
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from numbench.config.training import training_for
from numbench.corpora.generated import generate
from numbench.inference import NumeralPredictor
from numbench.io.errors import UserError
from numbench.studies.registry import load_workspace, parse_workspace
from numbench.text import find_numerals
from numbench.text.arms import apply_arm
from numbench.training import search

PAGE = (ROOT / "docs/reference/encodings.md").read_text()
FORMATS = [".0f", ",.0f", ".1f", ",.2f"]


def from_the_docs(language, containing):
    return next(x for x in re.findall(rf"```{language}\n(.*?)```", PAGE, re.S) if containing in x)


def add_the_docs_encoding(params):
    Path("log_size.py").write_text(from_the_docs("python", "LogSize"))
    shown = YAML(typ="safe").load(from_the_docs("yaml", "own_encodings"))
    params["own_encodings"] = shown["own_encodings"]
    params["masking"] |= shown["masking"]


@pytest.fixture(scope="module")
def encoded_once(finished_once, tmp_path_factory):
    folder = shutil.copytree(finished_once, tmp_path_factory.mktemp("encoded") / "workspace")
    with chdir(folder):
        with editing_params() as params:
            add_the_docs_encoding(params)
            params["prediction"] |= {"methods": {"cel": {}}, "median_decoding": ["cel"]}
            params["prediction"]["encodings"] = {"mean": {}, "scientific": {}, "fone": {}}
            del params["prediction"]["further"], params["masking"]["corpora"]["who"]
            params["masking"]["train_arms"] = {"num": {}}
            params["extrapolation"] |= {"corpora": {"animals": {}}, "encodings": {"xval": {}}}
            params["extrapolation"]["test_arms"] = ["num", "beyond", "far"]
        run_stage("validate", "params", str(ROOT / "corpora.yaml"))
        run_stage("fingerprint", "own_encoding", "log")
        run_stage("fingerprint", "encodings")
        for name in params["prediction"]["encodings"]:
            run_stage("train", "numerals", "animals", "cel", "small", "0", name)
            run_stage("predict", "numerals", "animals", "cel", "small", name)
        run_stage("mask", "arms", "extrapolation", "animals")
        for study, name in (("masking", "log"), ("extrapolation", ""), ("extrapolation", "xval")):
            run_stage("train", "arms", study, "animals", "num", "small", "0", name)
            run_stage("predict", "arms", study, "animals", "num", "small", name)
        run_stage("predict", "arms", "masking", "to_zoo", "num", "small", "log")
        run_reports("score", "plot", "tables", "report")
    return folder


@pytest.fixture
def encoded(encoded_once, here):
    return shutil.copytree(encoded_once, here, dirs_exist_ok=True)


@pytest.mark.slow
def test_each_encoding_has_its_cells_its_verdicts_and_its_column(encoded):
    for cell in ("cel", "cel_fone", "cel_scientific", "cel_median_fone"):
        assert load(f"metrics/prediction/animals/{cell}.json")["hit@1"] == 100
    for corpus in ("animals", "to_zoo"):
        assert load(f"metrics/masking/{corpus}/num_on_num_log.json")["accuracy"] == 100
    assert not list(Path("metrics").rglob("*_mean.json"))
    claims = [x for x in load("tables/claims.json") if "default encoding" in x["claim"]]
    assert {(x["model"], x["reference"]) for x in claims} == {
        *((f"cel_{name}", "cel") for name in ("fone", "scientific")),
        *((f"num_on_{arm}_log", f"num_on_{arm}") for arm in ("num", "mask")),
        *((f"num_on_{arm}_xval", f"num_on_{arm}") for arm in ("num", "beyond", "far")),
    }
    table = table_text("tables/encodings.md")
    assert "| corpus | score | subwords | xval | log | mean | fone | scientific |" in table
    assert f"| exact guesses, cross-entropy | | | |{' 100.0 [95.3, 100.0] |' * 3}" in table
    assert "out of date" not in table.lower() and Path("plots/png/encodings.png").is_file()


def test_a_clear_loss_is_marked_and_a_changed_option_is_out_of_date(encoded):
    file = "predictions/prediction/animals/cel_fone__small/cel_fone.seed0.parquet"
    pd.read_parquet(file).assign(pred_1=0.5).to_parquet(file)
    with editing_params() as params:
        params["masking"]["encodings"]["log"] = {"options": {"new": 1}}
    run_reports("score", "tables")
    table = table_text("tables/encodings.md")
    assert "| 100.0 [95.3, 100.0] | 0.0 [0.0, 4.7] (-) | 100.0 [95.3, 100.0] |" in table
    assert "num_on_mask_log on animals (changed: encoding)" in table.replace("\\", "")


@pytest.mark.parametrize("name", ["fone", "scientific"])
def test_a_saved_model_carries_its_encoding(encoded, numbench, name, tmp_path_factory):
    folder = shutil.copytree(
        f"models/prediction/animals/cel_{name}__small/seed0", tmp_path_factory.mktemp("x") / "m"
    )
    text = "In northa the spider has [MASK] legs. At gate 1250"
    assert load(folder / "numbench.json")["format_version"] == 2
    assert load("models/prediction/animals/cel__small/seed0/numbench.json")["format_version"] == 1
    predictor = NumeralPredictor.load(folder)
    guess, same, other = (predictor.predict(text + end)[0] for end in ("", ".0", ".5"))
    assert guess == same != other  # Both read the value, and not its spelling.
    assert numbench("predict", text, "--model", f"animals/cel_{name}", "--json").status == 0
    assert numbench("eval", folder, "--on", "zoo.csv", "--json").json["zoo.csv"]["hit@1"] == 100
    Path("letter.txt").write_text("In northa the dog has 4 legs.\n\nIn olda the dog has 750 legs.")
    checked = numbench("check", "letter.txt", "--model", folder, "--json").json
    assert checked[0]["text"] == "750"


def test_a_classifier_with_ones_own_encoding_is_audited(encoded, numbench):
    assert numbench("audit", "animals/num_log", "zoo.csv", "--json").json["accuracy"] == 100


def test_editing_an_encoding_changes_its_fingerprint_alone(encoded):
    before = {file.name: file.read_text() for file in Path("data/encodings").iterdir()}
    append("log_size.py", "ADDED = 1\n")
    with pytest.raises(UserError, match="the code of log changed"):
        run_stage("train", "arms", "masking", "animals", "num", "small", "0", "log")
    run_stage("fingerprint", "own_encoding", "log")
    run_stage("fingerprint", "encodings")
    changed = [x for x, old in before.items() if Path("data/encodings", x).read_text() != old]
    assert changed == ["log"] and len(set(before.values())) == 8


def test_every_kind_of_cell_has_a_stage_that_depends_on_its_encoding(here, numbench):
    numbench("init", ".")
    with editing_params() as params:
        add_the_docs_encoding(params)
        params["prediction"] |= {
            "encodings": {"mean": {}, "log": {}},
            "further": {"corpora": {"ft": {}}, "methods": {"ntl": {}}},
            "own_methods": {"own": {"class": "a:B", "code": "a.py"}},
        }
        params["extrapolation"] |= {"corpora": {"sms": {}}, "encodings": {"log": {}}}
    with Repo() as repo:
        stages = {Path(out.def_path): stage for stage in repo.index.stages for out in stage.outs}
    cells = [cell for cell in load_workspace().cells.values() if cell.encoding]
    assert {cell.encoding for cell in cells} == {"log"} and len(cells) == 51
    for cell in cells:
        stage = stages[cell.folder]
        needs = [Path(each.def_path) for each in stage.deps]
        trained = [stages[x / "seed0"] for x in needs if x.parts[0] == "models"]
        assert trained or cell.corpus in params["masking"]["transfers"]
        for each in (stage, *trained):
            assert each.cmd.endswith(" log")
            assert "data/encodings/log" in [dependency.def_path for dependency in each.deps]


@pytest.mark.parametrize(
    ("encodings", "message"),
    [
        ({"fonr": {}}, "Did you mean 'fone'"),
        (["fone", "xval"], "write the list as {fone: {}, xval: {}}"),
        ({"fone": {"epochs": 9}}, "fone.epochs: unknown key"),
        ({"relative": {"options": {"dropout": 2}}}, "relative.options.dropout"),
    ],
)
def test_a_mistake_in_the_list_is_named(here, encodings, message):
    shutil.copy(ROOT / "params.yaml", here)
    with editing_params() as params:
        params["masking"]["encodings"] = encodings
    with pytest.raises(UserError, match=re.escape(message)):
        run_stage("validate", "params", str(ROOT / "corpora.yaml"))


def test_ones_own_encoding_cannot_take_a_built_in_name():
    own = {"own_encodings": {"fone": {"class": "a:B", "code": "a.py"}}}
    with pytest.raises(UserError, match="'fone' stands twice"):
        parse_workspace(read_params() | own)


def test_the_rate_that_is_best_on_validation_is_found_once_and_gives_that_rates_model(
    finished, monkeypatch
):
    folder, trained = Path("models/prediction/animals/cel__small"), []
    plain = (folder / "seed0/weights.safetensors").read_bytes()
    with editing_params() as params:
        params["prediction"]["methods"]["cel"] = {"learning_rates": [1e-7, 0.005, 1e-6]}
    monkeypatch.setattr(search, "seed_generators", watching(search.seed_generators, trained))
    for seed in "01":
        run_stage("train", "numerals", "animals", "cel", "small", seed)
        record = load(folder / f"seed{seed}/provenance.json")
        assert record["learning_rate"] == 0.005 and record["search"]["0.005"] == 100
        assert record["search"]["1e-07"] < 50
    assert trained == [0, 0, 0, 1]
    assert (folder / "seed0/weights.safetensors").read_bytes() == plain
    with_notes = (folder / "seed1/weights.safetensors").read_bytes()
    shutil.rmtree(".scratch")
    run_stage("train", "numerals", "animals", "cel", "small", "1")
    assert (folder / "seed1/weights.safetensors").read_bytes() == with_notes != plain


def watching(function, calls):
    return lambda argument: calls.append(argument) or function(argument)


def test_one_rate_overrides_a_search_above_it():
    study = {"training": {"learning_rates": [1.0, 2.0]}, "corpora": {"a": {}}}
    assert training_for(study, "a", {"epochs": 1}).learning_rates == [1, 2]
    assert training_for(study, "a", {"learning_rate": 3.0}).learning_rates == []


def test_the_arms_move_the_whole_part_and_keep_the_way_of_writing():
    text = ["9.11, 1,250.00, 1250.0, .5 and 7"]
    assert apply_arm("beyond", text)[0].text == "236.11, 5,200.00, 5200.0, 200.5 and 228"
    far = "9000000.11, 1,250,000,000.00, 1250000000.0, 0.5 and 7000000"
    assert apply_arm("far", text)[0].text == far


def values_of(text):
    return np.array([numeral.value for numeral in find_numerals(text)])


WRITTEN = st.builds(format, st.integers(0, 40_000).map(lambda x: x / 8), st.sampled_from(FORMATS))


@given(st.lists(WRITTEN, min_size=2))
def test_the_arms_keep_every_comparison(numerals):
    text = " and ".join(numerals)
    for arm in ("beyond", "far"):
        old, new = values_of(text), values_of(apply_arm(arm, [text])[0].text)
        assert (np.sign(old[:, None] - old) == np.sign(new[:, None] - new)).all()


@pytest.mark.parametrize(
    ("probe", "answer"),
    [
        ("largest", lambda x: "cars bikes buses vans trucks".split()[x.argmax()]),
        ("decimals", lambda x: "ran" if x[0] > x[1] else "swam"),
        ("formats", lambda x: "same" if x[0] == x[1] else "different"),
    ],
)
def test_a_probes_labels_are_right_and_even_at_every_distance(probe, answer):
    rows = list(generate(f"generated_{probe}"))
    counts = Counter(row.label for row in rows)
    assert max(counts.values()) < 1.15 * min(counts.values())
    ranges = []
    for arm in ("num", "beyond", "far"):
        values = [values_of(x.text) for x in apply_arm(arm, [row.text for row in rows])]
        assert list(map(answer, values)) == [row.label for row in rows]
        ranges += [np.min(values), np.max(values)]
    assert ranges == sorted(set(ranges))


def test_the_longer_decimal_is_the_larger_half_of_the_time():
    pairs = [find_numerals(row.text) for row in generate("generated_decimals")]
    assert all(len(a.text) != len(b.text) and int(a.value) == int(b.value) for a, b in pairs)
    longer_wins = [(len(a.text) > len(b.text)) == (a.value > b.value) for a, b in pairs]
    assert np.mean(longer_wins) == pytest.approx(0.5, abs=0.03)
