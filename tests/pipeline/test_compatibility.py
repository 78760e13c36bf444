"""What a release's user docs show keeps working, and what it stored gives the same answers."""

import json
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import joblib
import pandas as pd
import pyarrow.parquet as pq
import pytest
from dvc.repo import Repo
from helpers.releases import (
    ARM_MODELS,
    DECODERS,
    NUMERAL_MODELS,
    eval_commands,
    only_for,
    stored_metrics,
)
from helpers.support import ROOT, animal_rows, call, editing_params, load, run_reports, run_stage

from numbench.inference import NumeralPredictor
from numbench.io.files import files_in
from numbench.studies.registry import load_workspace

ASK = """
import json, sys
from numbench.inference import NumeralPredictor
print(json.dumps([NumeralPredictor.load(path).predict(sys.argv[1]) for path in sys.argv[2:]]))
"""
# Each let answers or keys leak, or cut replies off. The changelog has their upgrade steps.
CHANGED_DEFAULTS = re.compile(
    r"(numbench export --one-per-passage|params\.files\.\*\.split|.*key.variable"
    r"|params\..*\.max_tokens) = .*"
)


def contents(*folders):
    return {file: file.read_bytes() for folder in folders for file in files_in(Path(folder))}


def rows_of(file):
    return pq.read_table(file).to_pylist()


def without_stored_fingerprints():
    """They are of the release's code, and today's stages refuse to run under them."""
    for folder in (".fingerprints", "data/encodings"):
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="module")
def offered_today():
    return set(call(sys.executable, ROOT / "tests/helpers/public_surface.py").stdout.splitlines())


def test_every_name_flag_and_parameter_in_the_docs_is_still_there(release, here, offered_today):
    Path("docs.md").write_text("\n".join(release.user_docs().values()))
    then = set(release.python(ROOT / "tests/helpers/public_surface.py", "docs.md").splitlines())
    assert {
        "inference.NumeralPredictor.predict takes top=5",
        "methods.Answers.rows",
        "numbench run --jobs = 1",
        "numbench run --executor slurm",
        "params.prediction.methods.*.epochs = 3",
    } <= then
    assert "methods.Method.after_training" not in then  # No page shows it.
    assert {line for line in then - offered_today if not CHANGED_DEFAULTS.fullmatch(line)} == set()


def stages_with(dvc_yaml):
    """Each stage's outputs. Transcripts are still written, but DVC no longer tracks them."""
    shutil.copy(dvc_yaml, "dvc.yaml")
    with Repo() as repo:
        outputs = {stage.name: {out.def_path for out in stage.outs} for stage in repo.index.stages}
    transcripts = ("data/transcripts/", "data/decoder_replies/")
    return {
        name: {x for x in own if not x.startswith(transcripts)} for name, own in outputs.items()
    }


def test_every_stage_keeps_its_name_and_its_outputs(release, here, numbench):
    numbench("init", ".")
    shutil.copy(release.folder / "profiles/extended/params.yaml", here)
    with editing_params() as params:  # One stage of every kind.
        if release.version != "0.1.0":
            params["own_encodings"] = {"own": {"class": "a:B", "code": "a.py"}}
            params["prediction"] |= {
                "models": {"hub": {"model": "x"}},
                "probes": {"numersense": {}},
            }
            params["prediction"]["own_models"] = {"own": {"path": "x"}}
            for study in ("prediction", "masking", "extrapolation"):
                params[study]["encodings"] = {"fone": {}}
        params["evaluation"] = {"models": {"hub": {"model": "x"}}, "files": {"own": "x"}}
        params["decoders"] = {"tasks": {"t": {}}, "methods": {"m": {}}, "files": {"own": "x"}}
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


def test_the_published_parameters_open_and_their_cells_keep_their_names(release):
    profiles = [release.folder, *(x.parent for x in release.folder.glob("profiles/*/metrics"))]
    assert len(profiles) >= 4
    for profile in profiles:
        with chdir(profile):
            workspace = load_workspace()
            cells = [cell for cell in workspace.cells.values() if cell.has_been_run]
            files = (x for name in workspace.results for x in Path("metrics", name).rglob("*.json"))
            standings = Path("metrics/evaluation/skills")
            stored = {file.as_posix() for file in files if file.parent != standings}
            assert {f"metrics/{cell.key}.json" for cell in cells} == stored, profile


def test_each_program_in_the_releases_docs_has_its_test_here(release):
    pages = {"methods", "your-own"}
    pages |= set() if release.version == "0.1.0" else {"any-model", "audit", "encodings"}
    counts = dict.fromkeys(pages, 1)
    if release.version == "0.3.0":
        counts |= {"decoders": 3, "mending": 1, "tasks": 1}
    assert {page: len(x) for page, x in release.programs().items()} == counts


def test_the_method_in_the_releases_docs_still_trains(release, finished):
    Path("of_then.py").write_text(*release.programs()["methods"])
    with editing_params() as params:
        entry = {"class": "of_then:Smooth", "code": "of_then.py", "options": {"width": 0.02}}
        params["prediction"]["own_methods"] = {"smooth": entry}
    run_stage("train", "numerals", "animals", "smooth", "small", "0")
    model = NumeralPredictor.load("models/prediction/animals/smooth__small/seed0")
    assert model.predict("In olda newb the dog has [MASK] legs.")[0].value == 4


def test_the_predictor_in_the_releases_docs_still_guesses(release, released, capsys):
    Path("models/prediction/tickets").mkdir()
    Path("models/prediction/animals/hybrid__small").rename("models/prediction/tickets/hybrid__tiny")
    exec(*release.programs()["your-own"], {})
    guesses = [tuple(map(float, line.split())) for line in capsys.readouterr().out.splitlines()]
    assert len(guesses) == 3 and all(0 < probability < 1 for _, probability in guesses)


@only_for("0.2.0", "0.3.0")
def test_the_encoding_in_the_releases_docs_trains_the_same_model(released):
    weights = Path("models/masking/animals/num_log__small/seed0/weights.safetensors")
    before = weights.read_bytes()
    shutil.rmtree(weights.parent)
    without_stored_fingerprints()
    run_stage("train", "arms", "masking", "animals", "num", "small", "0", "log")
    assert weights.read_bytes() == before


@only_for("0.2.0", "0.3.0")
def test_the_back_end_in_the_releases_docs_still_ranks(release, here, numbench):
    Path("nearest_then.py").write_text(*release.programs()["any-model"])
    Path("tickets.csv").write_text("text\nFrom 5 to 5 pages\nJust 7 pages\n")
    result = numbench("eval", "nearest_then:Nearest", "--on", "tickets.csv", "--json").json
    assert result["tickets.csv"]["hit@1"] == pytest.approx(100 / 3, abs=1e-3)


@only_for("0.2.0", "0.3.0")
def test_the_audit_in_the_releases_docs_still_runs(release, here, capsys):
    """The label follows from the number alone."""
    rows = [(re.sub(r"the \w+", "it", text), label) for text, label in animal_rows()]
    names = dict(zip(("texts", "labels"), map(list, zip(*rows, strict=True)), strict=True))
    exec(*release.programs()["audit"], names)
    verdict, effect = capsys.readouterr().out.split()
    assert verdict == "leans" and float(effect) > 20


@only_for("0.3.0")
def test_the_mend_in_the_releases_docs_still_trains_and_its_stored_model_answers(release, released):
    stored = joblib.load("new.joblib")
    exec(*release.programs()["mending"], {})
    test = pd.read_csv("test.csv")
    assert stored[0].transform(["It has 8 legs."]) == ["It has  legs."]
    for model in (stored, joblib.load("new.joblib")):
        assert list(model.predict(test["text"])) == list(test["label"])


@only_for("0.3.0")
def test_a_rewriter_that_was_saved_with_its_deck_of_numbers_still_shuffles(release, here):
    release.python(
        "-c",
        "import joblib; from numbench.inference import NumberRewriter\n"
        "texts = [f'It has {legs} legs.' for legs in range(20, 40)]\n"
        f"joblib.dump(NumberRewriter('shuffle').fit(texts), {str(here / 'saved.joblib')!r})",
    )
    (rewritten,) = joblib.load("saved.joblib").transform(["It has 99 legs."])
    assert re.fullmatch(r"It has [23]\d legs\.", rewritten)


@only_for("0.3.0")
def test_the_losses_and_encodings_in_the_releases_docs_train_the_same_decoders(released):
    shutil.rmtree("models/decoders/add/cel_xval")  # Its weights are now chosen by another score.
    before = {x: y for x, y in contents("models/decoders").items() if x.suffix == ".safetensors"}
    shutil.rmtree("models/decoders")
    without_stored_fingerprints()
    with editing_params() as params:  # The changelog's upgrade step.
        params["decoders"]["methods"]["cel_coupled"] = {"encoding": {"columns": False}}
    run_stage("prepare", "decoders", "add")
    for name in set(DECODERS) - {"cel_xval"}:
        run_stage("train", "decoder", "add", name)
    assert len(before) >= len(DECODERS) and before.items() <= contents("models/decoders").items()


def replies_in(folder):
    lines = [x for file in Path(folder).glob("*.jsonl") for x in file.read_text().splitlines()]
    return {row["question"]: row["reply"] for row in map(json.loads, lines)}


@only_for("0.3.0")
def test_stored_decoders_reply_the_same_and_stored_records_pair_with_todays(released, numbench):
    for command in eval_commands("now"):
        assert numbench(*command.split()).status == 0
    for name in (*DECODERS, "nine"):
        then = replies_in(f"then/{name}")
        assert any(then.values()) and replies_in(f"now/{name}") == then
    rows = numbench("compare", "then/cel_digits", "then/cel_logarithm", "--json").json
    assert rows and all("verdict" in row for row in rows)
    assert numbench("compare", "then/nine", "now/nine", "--fail-on-regression").status == 0
    assert numbench(*[*eval_commands("then")][-1].split()).status == 0  # It knows them for its own.


@only_for("0.3.0")
def test_stored_written_runs_give_the_same_scores_and_every_report(released, numbench):
    files = [x for x in files_in(Path("metrics")) if "exact" in load(x)]
    before = {file: load(file)["exact"] for file in files}
    without_stored_fingerprints()
    run_reports("score", "plot", "tables", "samples", "report")
    assert len(before) == len(DECODERS) + 2 and any(before.values())
    assert {file: load(file)["exact"] for file in files} == before
    assert "nine:Nine" in Path("report.html").read_text()
    assert numbench("compare", "HEAD", "workspace").out == "No prediction differs.\n"


@only_for("0.1.0", "0.2.0")
def test_stored_models_give_the_same_guesses(release, released):
    names = ("_".join(filter(None, each)) for each in NUMERAL_MODELS[release.version])
    folders = [f"models/prediction/animals/{name}__small/seed0" for name in names]
    versions = {load(Path(folder, "numbench.json"))["format_version"] for folder in folders}
    assert versions == ({1} if release.version == "0.1.0" else {1, 2})
    text, folders = "The 2 crab has [MASK] legs.", [*folders, "data/encoders/small"]
    now = [NumeralPredictor.load(folder).predict(text) for folder in folders]
    assert json.loads(json.dumps(now)) == json.loads(release.python("-c", ASK, text, *folders))


def test_stored_models_and_examples_give_the_same_predictions(release, released):
    """But for the audit's, whose rewritten texts follow its new rule."""
    numerals, arms = NUMERAL_MODELS[release.version], ARM_MODELS[release.version]
    files = Path("predictions").glob("*/*/*__*/*.parquet")
    before = {file: rows_of(file) for file in files if not file.name.startswith("audit.")}
    assert len(before) == len(numerals) + 2 * len(arms)
    for file in before:
        file.unlink()
    without_stored_fingerprints()
    for method, encoding in numerals:
        run_stage("predict", "numerals", "animals", method, "small", encoding)
    for corpus, arm, encoding in arms:
        run_stage("predict", "arms", "masking", corpus, arm, "small", encoding)
    assert {file: rows_of(file) for file in before} == before


def then_and_now(claims):
    """Pair each stored verdict with today's. Every method has one against cross-entropy now."""
    today = load("tables/claims.json")
    added = [x for x in today if re.search("(exact hits|smaller errors) than cel$", x["claim"])]
    added = [claim for claim in added if claim["model"] != "hybrid"]
    for then, now in zip(claims, (x for x in today if x not in added), strict=True):
        has_grown = any((x["model"], "cel") == (now["model"], now["reference"]) for x in added)
        if has_grown and "family_size" in then:
            assert now["family_size"] == then.pop("family_size") + 1
        if "audit" not in then:  # The paired test now allows for one more group, and has `level`.
            for key in ("low", "high", "p", "p_adjusted", "outcome"):
                then.pop(key, None)
        yield then, now


@only_for("0.2.0")
def test_stored_predictions_give_the_same_metrics_and_verdicts(released, numbench):
    """But for the audit's verdict, which has a new rule, and must still be given."""
    before, claims = stored_metrics(), load("tables/claims.json")
    without_stored_fingerprints()
    run_reports("score", "tables")
    assert Path("metrics/prediction/animals/plain.json") in before and stored_metrics() == before
    assert {"audit" in claim for claim in claims} == {True, False}
    for then, now in then_and_now(claims):
        kept = ("model", "setting") if "audit" in then else then
        assert {key: now[key] for key in kept} == {key: then[key] for key in kept}
        assert "audit" not in then or now["audit"] in ("leans", "inconclusive", "does_not_lean")
    assert numbench("compare", "HEAD", "workspace").out == "No prediction differs.\n"


@only_for("0.1.0")
def test_the_first_releases_predictions_give_the_same_metrics_and_verdicts(released, numbench):
    """But for two corrections: the median baseline has one guess, and the families are fixed."""
    median = Path("metrics/prediction/animals/median.json")
    before, claims, of_median = (
        stored_metrics(),
        load("tables/claims.json"),
        stored_metrics()[median],
    )
    run_reports("score", "tables")
    assert before and stored_metrics() | {median: before[median]} == before
    assert stored_metrics()[median] == of_median | {
        x: None for x in of_median if re.match("hit@(3|10)", x)
    }
    assert claims
    for then, now in then_and_now(claims):
        assert now["p"] <= now["p_adjusted"]
        if then["reference"] == "mask_on_mask":  # It was called leaning on numbers.
            del then["claim"]
        assert then.items() <= now.items()
    assert "training settings not recorded" in Path("tables/prediction_table3.md").read_text()
    assert numbench("compare", "HEAD", "workspace").out == "No prediction differs.\n"


@only_for("0.1.0", "0.2.0")
def test_the_commands_work_in_a_workspace_that_has_not_been_upgraded(released, numbench):
    assert "score: sh .numbench/stages/run.sh score" in numbench("run", "--dry").out
    assert numbench("predict", "It has [MASK] legs.", "-m", "animals/cel", "--json").json
    assert numbench("export", "who").out.count('"question": "who ?"') > 10
