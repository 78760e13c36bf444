"""What a release offered keeps working, and what it stored gives the same answers."""

import json
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from dvc.repo import Repo
from support import METHODS, ROOT, call, editing_params, load, run_reports, run_stage

from numbench.config.cells import cells_of
from numbench.config.params import load_params
from numbench.inference import NumeralPredictor
from numbench.io.files import files_in
from numbench.pipeline.workspaces.create import PROFILES

ASK = """
import json, sys
from numbench.inference import NumeralPredictor
print(json.dumps([NumeralPredictor.load(path).predict(sys.argv[1]) for path in sys.argv[2:]]))
"""
# Each let answers leak, and has its upgrade step in the changelog.
CHANGED_DEFAULTS = {"numbench export --one-per-passage = False", "params.files.*.split = grouped"}


def contents(*folders):
    return {file: file.read_bytes() for folder in folders for file in files_in(Path(folder))}


def test_every_public_name_command_flag_and_parameter_is_still_there(release):
    script = ROOT / "tests/public_surface.py"
    then = set(release.python(script).splitlines())
    assert {
        "inference.NumeralPredictor.predict takes 2: top=5 POSITIONAL_OR_KEYWORD",
        "numbench run --jobs = 1",
        "numbench run --executor slurm",
        "params.prediction.methods.*.epochs = 3",
    } <= then
    assert then - set(call(sys.executable, script).stdout.splitlines()) <= CHANGED_DEFAULTS


def stages_with(dvc_yaml):
    shutil.copy(dvc_yaml, "dvc.yaml")
    with Repo() as repo:
        return {stage.name: {out.def_path for out in stage.outs} for stage in repo.index.stages}


def test_every_stage_keeps_its_name_and_its_outputs(release, here, numbench):
    numbench("init", ".")
    shutil.copy(release.folder / "profiles/extended/params.yaml", here)
    with editing_params() as params:  # One stage of every kind.
        params |= {"seeds": [0], "files": {"own": {"path": "x"}}, "encoder_folders": {"own": "y"}}
        params["outside"] = {"own": {"study": "prediction", "corpus": "ft", "path": "z"}}
        params["masking"]["transfers"] = {"over": {"source": "sms", "target": "own"}}
        params["prediction"] |= {
            "further": {"corpora": {"ft": {}}, "methods": {"ntl": {}}},
            "methods": {"cel": {}},
            "own_methods": {"own": {"class": "a:B", "code": "a.py"}},
        }
    then, now = stages_with(release.folder / "dvc.yaml"), stages_with(ROOT / "dvc.yaml")
    kinds = re.findall(r"(?m)^  (\w+):", Path(release.folder, "dvc.yaml").read_text())
    assert {name.partition("@")[0] for name in then} == set(kinds)
    assert {name for name, outputs in then.items() if not outputs <= now.get(name, set())} == set()


@pytest.mark.parametrize("profile", sorted(set(PROFILES) - {"paper", "leaderboard", "encodings"}))
def test_the_published_parameters_open_and_their_cells_keep_their_names(release, profile):
    with chdir(release.folder / ("" if profile == "root" else f"profiles/{profile}")):
        names = {
            f"metrics/{cell.key}.json" for cell in cells_of(load_params()) if cell.has_been_run
        }
        assert names == {file.as_posix() for file in Path("metrics").rglob("*.json")}


def test_the_method_in_the_releases_docs_still_trains(release, finished):
    page = (release.folder / "docs/methods.md").read_text()
    Path("of_then.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    with editing_params() as params:
        entry = {"class": "of_then:Smooth", "code": "of_then.py", "options": {"width": 0.02}}
        params["prediction"]["own_methods"] = {"smooth": entry}
    run_stage("train", "numerals", "animals", "smooth", "small", "0")
    model = NumeralPredictor.load("models/prediction/animals/smooth__small/seed0")
    assert model.predict("In olda newb the dog has [MASK] legs.")[0].value == 4


def test_stored_models_give_the_same_guesses(release, released):
    folders = [f"models/prediction/animals/{method}__small/seed0" for method in METHODS]
    text, folders = "The 2 crab has [MASK] legs.", [*folders, "data/encoders/small"]
    now = [NumeralPredictor.load(folder).predict(text) for folder in folders]
    assert json.loads(json.dumps(now)) == json.loads(release.python("-c", ASK, text, *folders))


def test_stored_models_and_examples_give_the_same_predictions(released):
    before = {file: file.read_bytes() for file in Path("predictions").glob("*/*/*__*/*.parquet")}
    assert len(before) == len(METHODS) + 4
    for file in before:
        file.unlink()
    for method in METHODS:
        run_stage("predict", "numerals", "animals", method, "small")
    for corpus in ("animals", "who"):
        run_stage("predict", "arms", "masking", corpus, "mask", "small")
    assert {file: file.read_bytes() for file in before} == before


def test_stored_predictions_give_the_same_metrics_and_verdicts(released, numbench):
    """But for two corrections: the median baseline has one guess, and the families are fixed."""
    median = Path("metrics/prediction/animals/median.json")
    before, claims, of_median = contents("metrics"), load("tables/claims.json"), load(median)
    run_reports("score", "tables")
    assert before and contents("metrics") | {median: before[median]} == before
    assert load(median) == of_median | {x: None for x in of_median if re.match("hit@(3|10)", x)}
    assert claims
    for then, now in zip(claims, load("tables/claims.json"), strict=True):
        assert now["p"] <= now["p_adjusted"] <= then.pop("p_adjusted")
        if then["reference"] == "mask_on_mask":  # It was called leaning on numbers.
            del then["claim"]
        assert then.items() <= now.items()
    assert "training settings not recorded" in Path("tables/prediction_table3.md").read_text()
    assert numbench("compare", "HEAD", "workspace").out == "No prediction differs.\n"


def test_the_commands_work_in_a_workspace_that_has_not_been_upgraded(released, numbench):
    assert "score: sh .numbench/stages/run.sh score\n" in numbench("run", "--dry").out
    assert numbench("predict", "It has [MASK] legs.", "-m", "animals/cel", "--json").json
    assert numbench("export", "who").out.count('"question": "who ?"') > 10
