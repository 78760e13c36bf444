"""Captions say what was run, whatever params.yaml says now, and cells keep their names."""

import shutil
from pathlib import Path

import pytest
from helpers.support import (
    ROOT,
    SMALL,
    append,
    editing_params,
    load,
    run_reports,
    run_stage,
    table_text,
)

from numbench.studies.registry import load_workspace


def out_of_date():
    return {
        f"{cell.corpus}/{cell.name}": results.changes(cell)
        for results in load_workspace().results.values()
        for cell in filter(results.changes, results.cells)
    }


def test_the_settings_are_stored_with_the_predictions(finished):
    record = load("predictions/prediction/animals/cel__small/provenance.seed0.json")
    assert record["settings"]["training"].items() >= SMALL.items()
    assert sum(record["trained_on"]["examples"].values()) == 400
    assert {"commit", "model", "revision"} <= {*record} and "torch" in record["versions"]
    assert out_of_date() == {} and "ut of date" not in Path("report.html").read_text()


def test_a_caption_never_claims_training_that_did_not_run(finished):
    with editing_params() as params:
        params["prediction"]["methods"]["cel"] = {"epochs": 99}
    run_reports("score", "tables", "report")
    table = table_text("tables/prediction_table3.md")
    assert "7 epochs" in table and "99 epochs" not in table
    assert "as they were run: cel, cel_median on animals (changed: epochs)." in table
    assert "| cross-entropy (out of date) |" in table and "| Loss_NUM |" in table
    for claim in load("tables/claims.json"):
        uses_cel = {"cel", "cel_median"} & {claim["model"], claim["reference"]}
        assert claim.get("out_of_date", False) == bool(uses_cel)
    assert "**Out of date.** cel" in Path("tables/findings.md").read_text()
    assert "cross-entropy (out of date)" in Path("report.html").read_text()
    assert "ut of date" not in table_text("tables/masking_animals.md")


def test_a_caption_follows_once_the_model_is_trained_again(finished):
    with editing_params() as params:
        settings = {"epochs": 1, "masks_per_pass": 2, "precision": "bfloat16"}
        params["prediction"]["further"]["methods"]["reg"] = settings
    run_stage("predict", "numerals", "animals", "reg", "small")  # Still with the old model.
    assert out_of_date() == {"animals/reg": list(settings)}
    run_stage("train", "numerals", "animals", "reg", "small", "0")
    run_stage("predict", "numerals", "animals", "reg", "small")
    run_reports("tables")
    assert out_of_date() == {}
    assert (
        "7 epochs, windows of up to 32 tokens (reg: 1 epoch, windows of up to 32 tokens, "
        "up to 2 masks a training pass, mixed precision)."
    ) in table_text("tables/prediction_table5.md")
    assert "up to 32 tokens, on animals." in table_text("tables/masking_to_zoo.md")


def test_a_corpus_that_trains_on_validation_says_so(finished):
    with editing_params() as params:
        params["prediction"]["further"]["methods"]["reg"] = {"epochs": 1}
        params["prediction"]["corpora"]["animals"]["train_on_validation"] = True
    assert out_of_date()["animals/cel"] == ["train_on_validation"]
    run_stage("prepare", "vocabulary", "animals", "small")
    run_stage("train", "numerals", "animals", "reg", "small", "0")
    run_stage("predict", "numerals", "animals", "reg", "small")
    run_reports("tables")
    caption = table_text("tables/prediction_table5.md")
    assert "32 tokens, then as many epochs on the validation split)" in caption


def test_the_precision_that_auto_chose_is_recorded_and_is_not_out_of_date(finished, monkeypatch):
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    monkeypatch.setattr("numbench.backends.precision.cpu_has_bfloat16", lambda: True)
    monkeypatch.setattr("numbench.backends.precision._NARROWEST_FOR_BFLOAT16", 32)
    with editing_params() as params:
        params["prediction"]["methods"]["ln"] = {"epochs": 1}
    run_stage("train", "numerals", "animals", "ln", "small", "0")
    run_stage("predict", "numerals", "animals", "ln", "small")
    run_stage("predict", "untuned", "animals", "small")
    for name in ("ln", "mwp"):
        (file,) = Path(f"predictions/prediction/animals/{name}__small").glob("provenance*")
        assert load(file)["settings"]["training"]["precision"] == "bfloat16"
    assert out_of_date() == {}
    with editing_params() as params:
        params["prediction"]["methods"]["ln"]["precision"] = "float32"
    assert out_of_date() == {"animals/ln": ["precision"]}


@pytest.mark.parametrize(
    ("keys", "value", "cell", "change"),
    [
        ("masking.train_arms.mask.learning_rate", 1.0, "to_zoo/mask_on_num", "learning_rate"),
        ("masking.token", "<N>", "who/num_on_mask", "token"),
        ("masking.transfers.to_zoo.sample", 9, "to_zoo/majority", "transfer"),
        ("prediction.corpora.animals.sample", {"test": 9}, "animals/mode", "sample"),
        ("prediction.methods.ntl.options", {"weight": 2}, "animals/ntl", "options"),
        ("prediction.training.window", 16, "animals/mwp", "window"),
        ("files.who.split", "ordered", "who/num_on_num", "corpus"),
        ("encoder_folders.small", "another", "animals/knn", "encoder"),
        ("seeds", [0, 1], "animals/ln", "seeds"),
    ],
)
def test_what_has_changed_is_named(finished, keys, value, cell, change):
    *sections, last = keys.split(".")
    with editing_params() as section:
        for key in sections:
            section = section[key]
        section[last] = value
    assert out_of_date()[cell] == [change]


def test_a_model_of_earlier_rows_is_out_of_date_and_keeps_its_sizes(finished):
    before = load_workspace().results["prediction"].sizes("animals")
    append("animals.csv", "The ant has 6 legs.,few\n")
    run_stage("prepare", "file", "animals")
    run_stage("mask", "numerals", "animals")
    assert out_of_date()["animals/cel"] == ["examples"]
    assert load_workspace().results["prediction"].sizes("animals") == before


def test_a_corpus_is_marked_as_its_entry_says_and_else_as_its_note_does(finished):
    def marks(**entry):
        with editing_params() as params:
            params["files"]["animals"] |= entry
        run_stage("prepare", "file", "animals")
        run_stage("mask", "numerals", "animals")
        return load_workspace().results["prediction"].marks("animals")

    assert marks(note="blood samples") == ["sample"]
    assert marks(marks=[]) == [] and marks(marks=["stand-in"]) == ["stand-in"]
    assert out_of_date() == {}


def test_a_default_that_is_written_out_changes_nothing(finished):
    with editing_params() as params:
        params["prediction"]["methods"]["cel"] = {"warmup": 0.06, "epochs": 7}
        params["files"]["animals"] |= {"split": "clustered", "note": "our own"}
    assert out_of_date() == {}


def test_a_cell_keeps_its_name_in_any_order_of_the_encoders(finished, encoder):
    def names(*aliases):
        with editing_params() as params:
            params["encoder_folders"]["big"] = str(encoder)
            params["prediction"] |= {"encoders": list(aliases), "median_decoding": []}
        run_stage("validate", "params", str(ROOT / "corpora.yaml"))
        return {
            cell.encoder: cell.name
            for cell in load_workspace().cells.values()
            if cell.method == "cel"
        }

    assert names("small") == {"small": "cel"}
    expected = {"small": "cel", "big": "cel__big"}
    assert names("big", "small") == names("small", "big") == names("big", "small") == expected
    folder = Path("predictions/prediction/animals")
    shutil.copytree(folder / "mwp__small", folder / "cel__big")
    (folder / "cel__big/mwp.seed0.parquet").rename(folder / "cel__big/cel.seed0.parquet")
    run_reports("score")
    scores = {file.stem: load(file) for file in Path("metrics/prediction/animals").iterdir()}
    assert scores["cel"] == scores["cel__small"]
    assert scores["cel"]["lmae"] != scores["cel__big"]["lmae"] == scores["mwp"]["lmae"]
