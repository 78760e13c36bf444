"""The section `probes`, from its stages to the page."""

from pathlib import Path

import pytest
from helpers.small_models import make_causal
from helpers.support import (
    ROOT,
    editing_params,
    load,
    ready_to_train,
    run_reports,
    run_stage,
    table_text,
)

from numbench import inference
from numbench.io.errors import UserError
from numbench.io.paths import built_in_encodings


@pytest.mark.slow
def test_models_as_they_come_and_trained_ones_reach_the_report(here, encoder, numbench):
    ready_to_train(here, encoder, ["cel", "ln"])
    make_causal(here / "writer")
    with editing_params() as params:
        params["prediction"]["baselines"] = []
        params["probes"] = {
            "models": {
                "writer": {"model": "writer", "shots": 0},
                "reader": {"model": str(encoder)},
            },
            "trained_on": {"animals": {}},
            "files": {"writer": "writer", "reader": str(encoder)},
        }
    for name in ("writer", "reader"):
        run_stage("prepare", "pairs", name)
        run_stage("predict", "pairs", name)
        run_stage("predict", "layers", name)
    for method in ("cel", "ln"):
        run_stage("train", "numerals", "animals", method, "small", "0")
        run_stage("predict", "trained_layers", "animals", method, "small")
    run_reports("score", "plot", "tables", "samples", "report")

    stored, asked = (
        load("metrics/probes/models/writer.json"),
        inference.probe("writer", shots=0)["probes"],
    )
    for name, figures in asked.items():
        assert stored[name] == figures["best"]
        assert stored.get(f"{name}_answered") == figures["answered"]
    assert "larger_answered" not in load("metrics/probes/models/reader.json")
    assert set(load("headline/probes/models/writer.json")) == {"larger", "size"}
    assert "| writer | the larger of two |" in table_text("tables/probes_said.md")
    assert "Loss_NUM" in table_text("tables/probes_trained.md").replace("\\", "")
    (verdict,) = (x for x in load("tables/claims.json") if x["id"] == "ln_holds_more_size")
    assert verdict["value"] == load("metrics/probes/animals/ln__small.json")["log_error_size"]
    assert Path("plots/png/probes.png").is_file()
    assert '<h2 id="probes">' in Path("report.html").read_text()

    Path("dvc.yaml").touch()
    rows = numbench("compare", "probes/models/writer", "probes/models/reader", "--json").json
    assert [row["metric"] for row in rows] == ["larger", "size"]

    with editing_params() as params:
        params["probes"]["digits"] = 4
    run_reports("tables")
    assert "writer (out of date)" in table_text("tables/probes_layers.md")
    assert "3-digit" in table_text("tables/probes_layers.md")


@pytest.mark.slow
@pytest.mark.parametrize("encoding", [x for x in built_in_encodings() if x != "mean"])
def test_an_encoder_that_was_trained_with_any_encoding(here, encoder, encoding):
    ready_to_train(here, encoder)
    with editing_params() as params:
        params["prediction"]["encodings"] = {encoding: {}}
        params["prediction"]["training"]["epochs"] = 1
    run_stage("train", "numerals", "animals", "cel", "small", "0", encoding)
    (folder,) = Path("models").glob("prediction/*/*/seed0")
    result = inference.probe(folder)
    pieces = result["tokens"]["notations"]["whole"]["examples"][2]
    assert (len(pieces) == 1) == (encoding in ("xval", "fone", "relative"))
    assert result["probes"]["digits"]["best"] > 15


def test_a_folder_that_dvc_would_not_watch_is_refused(here, encoder):
    ready_to_train(here, encoder)
    make_causal(here / "writer")
    with editing_params() as params:
        params["probes"] = {"models": {"writer": {"model": "writer"}}}
    with pytest.raises(UserError, match="name it under `files`"):
        run_stage("validate", "params", str(ROOT / "corpora.yaml"))
