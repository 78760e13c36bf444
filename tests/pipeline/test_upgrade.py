"""`numbench upgrade`, on a workspace that a release made and on the published results."""

import csv
import json
import re
import shutil
from contextlib import chdir
from dataclasses import replace
from importlib.metadata import version
from io import StringIO
from itertools import cycle
from pathlib import Path

import pandas as pd
import pytest
from dvc.repo import Repo
from helpers.releases import only_for, stored_metrics
from helpers.support import (
    ROOT,
    append,
    call,
    commit,
    editing_params,
    load,
    replace_in,
    run_reports,
    run_stage,
)

from numbench.config.base import read_yaml
from numbench.io.files import files_in, write_json
from numbench.pipeline.workspaces import replace_code
from numbench.pipeline.workspaces.migrate import Migration, plan_migration
from numbench.pipeline.workspaces.template import MANIFEST, digest, installed_files
from numbench.report.formats import to_csv
from numbench.report.old_reader import MEANING, OLD_READER
from numbench.report.verdicts import WHAT_LEVEL_IS
from numbench.studies.registry import load_workspace
from numbench.studies.reporting import all_sections

CEL = Path("predictions/prediction/animals/cel__small/provenance.seed0.json")


def snapshot():
    """The content of each file, without git's, DVC's and the locks."""
    tops = [top for top in Path().iterdir() if top.name not in (".git", ".dvc", ".scratch")]
    return {file.as_posix(): file.read_bytes() for top in tops for file in files_in(top)}


def code_in(files):
    folders = ("dvc.yaml", ".numbench/src", ".numbench/stages", ".numbench/corpora.yaml")
    return {name: content for name, content in files.items() if name.startswith(folders)}


@only_for("0.1.0")
def test_the_manifest_of_the_first_release_is_of_what_it_installed(released):
    digests = {name: digest(content) for name, content in code_in(snapshot()).items()}
    assert load(replace_code._FIRST_MANIFEST)["files"] == digests


@only_for("0.1.0", "0.2.0")
def test_it_says_what_goes_stale_and_keeps_every_file_and_result(release, released, numbench):
    before = snapshot()
    planned = numbench("upgrade", "--dry").out
    assert snapshot() == before
    said = numbench("upgrade").out
    assert said.splitlines()[:-1] == planned.splitlines()[:-1]
    assert f"from {release.version} to {version('numbench')}" in said
    assert "would train 1 model again" in said
    after = snapshot()
    assert code_in(after) == installed_files()
    for name in before.keys() - code_in(before).keys() - {MANIFEST}:
        if re.search(r"^predictions/.*(corpus|provenance.seed0)\.json", name):
            assert json.loads(before[name]).items() <= json.loads(after[name]).items()
        else:
            assert after[name] == before[name], name
    assert "already the installed version's" in numbench("upgrade").out and snapshot() == after
    metrics = stored_metrics()
    call(*said.splitlines()[-2].split())  # The command that it offers for the reports.
    changed = [file.as_posix() for file, now in stored_metrics().items() if now != metrics[file]]
    corrected = ["metrics/prediction/animals/median.json"]
    assert changed == (corrected if release.version == "0.1.0" else [])
    assert "2 epochs" in Path("report.html").read_text()


@only_for("0.3.0")
def test_once_upgraded_a_push_holds_no_transcript_and_a_pull_deletes_none(
    released, numbench, tmp_path_factory
):
    remote = tmp_path_factory.mktemp("remote")
    shutil.rmtree("data/transcripts/nine")
    with Repo() as repo:
        repo.checkout("ask@nine")  # So that DVC knows them for its own in this copy too.
    before = snapshot()
    said = numbench("upgrade").out
    assert f"from 0.3.0 to {version('numbench')}" in said and "ask" in said
    after = snapshot()
    assert code_in(after) == installed_files()
    kept = before.keys() - code_in(before).keys() - {MANIFEST}
    assert {name: after[name] for name in kept} == {name: before[name] for name in kept}
    with Repo(config={"remote": {"r": {"url": str(remote)}}, "core": {"remote": "r"}}) as repo:
        assert repo.push(run_cache=True)
        repo.pull(allow_missing=True, force=True)
    assert "dozen?" in Path("data/transcripts/nine/dozens_Dozens.jsonl").read_text()
    assert not any(b"dozen?" in file.read_bytes() for file in files_in(remote))


@only_for("0.1.0", "0.2.0")
def test_an_upgraded_workspace_trains_the_same_model_again(released, numbench):
    weights = Path("models/prediction/animals/cel__small/seed0/weights.safetensors")
    before = weights.read_bytes()
    numbench("upgrade")
    shutil.rmtree(weights.parent)
    run_stage("fingerprint", "code")
    run_stage("prepare", "file", "animals")
    run_stage("mask", "numerals", "animals")
    run_stage("prepare", "vocabulary", "animals", "small")
    run_stage("train", "numerals", "animals", "cel", "small", "0")
    assert weights.read_bytes() == before


@only_for("0.1.0")
@pytest.mark.parametrize("writes", [0, 1, 2, 60, -1])
def test_an_interrupted_upgrade_is_finished_by_the_next(released, numbench, monkeypatch, writes):
    append(".numbench/src/numbench/methods/ln.py", "MINE = 1\n")
    plan = replace_code.plan_replacement()
    allowed = iter(range(writes % (sum(map(bool, plan.changes.values())) + 2)))
    write = replace_code.write_bytes

    def write_or_stop(*arguments):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        write(*arguments)

    with monkeypatch.context() as patched:
        patched.setattr(replace_code, "write_bytes", write_or_stop)
        assert numbench("upgrade").status == 130
    if writes not in (0, 1):
        stage = call("sh", ".numbench/stages/run.sh", "score", "predictions", check=False)
        assert "half upgraded" in stage.stderr
    assert numbench("upgrade").status == 0 and code_in(snapshot()) == installed_files()
    (kept,) = files_in(Path(".numbench/your-edits"))
    assert kept.read_text().endswith("MINE = 1\n")


@only_for("0.1.0", "0.2.0")
def test_a_users_own_sources_stages_and_methods_stay(release, released, numbench):
    append(".numbench/corpora.yaml", "\nmine: {reader: lines, credit: me, licence: x, files: []}\n")
    replace_in("dvc.yaml", "\nstages:\n", "\nstages:\n  mine:\n    cmd: echo done\n")
    Path(".numbench/src/numbench/methods/mine.py").write_text("MINE = 1\n")
    is_replaced = (release.folder / "dvc.yaml").read_text() != (ROOT / "dvc.yaml").read_text()
    assert ("You edited dvc.yaml" in numbench("upgrade").out) == is_replaced
    stages = read_yaml(ROOT / "dvc.yaml")["stages"] | {"mine": {"cmd": "echo done"}}
    assert read_yaml(Path("dvc.yaml"))["stages"] == stages
    assert read_yaml(Path(".numbench/corpora.yaml"))["mine"]["credit"] == "me"
    after = snapshot()
    assert after[".numbench/src/numbench/methods/mine.py"] == b"MINE = 1\n"
    assert numbench("upgrade").status == 0 and snapshot() == after


def test_a_newer_workspace_or_none_is_refused(here, numbench):
    assert numbench("upgrade").refuses("no dvc.yaml")
    numbench("init", ".", "--profile", "demo")
    replace_in(".numbench/installed.json", version("numbench"), "99.0")
    assert numbench("upgrade").refuses("has numbench 99.0")


@only_for("0.1.0")
@pytest.mark.parametrize("keeps_models", [True, False])
def test_settings_come_from_the_run_and_never_from_todays_parameters(
    released, numbench, keeps_models
):
    if not keeps_models:  # As in a clone.
        shutil.rmtree("models")
    with editing_params() as params:
        params["prediction"]["training"]["epochs"] = 50
        params["files"]["animals"]["split"] = "grouped"  # The release's default.
    replace_in("dvc.lock", "epochs: 2", "epochs: 50")  # A later training, never predicted with.
    commit(released)
    said = numbench("upgrade").out
    assert load(CEL)["settings"]["training"]["epochs"] == 2
    unlocked = CEL.parent.with_name("ln__small") / CEL.name
    assert ("settings" in load(unlocked)) == keeps_models == (str(unlocked) not in said)
    run_reports("tables")
    assert "(changed: epochs)" in Path("tables/prediction_table3.md").read_text()


def assert_same_agreement(table):
    """Version 0.1 had one row for each corpus, with its methods parted by slashes."""
    with Path("tables/agreement.csv").open() as stream:
        rows = list(csv.reader(stream))[1:]
    then = [
        cells
        for *_, ours, theirs, readings, _ in rows
        for cells in zip(ours.split(" / "), theirs.split(" / "), cycle(readings.split(" / ")))
    ]
    now = [(f"{x.value:.1f}", f"{y.value:g}", reading) for _, _, x, y, reading in table.rows]
    assert now == then


def tables_of_metrics(workspace):
    """The tables that have files, but for the summary and those that describe the corpora."""
    sections = (section for section in all_sections(workspace, []) if section.id != "corpora")
    tables = (table for section in sections for table in section.tables)
    return [table for table in tables if table.shown_in != "page" and table.name != "summary"]


def as_released(table):
    """A table's CSV, without the words that it has gained: marks, and its corpora in words."""
    caption = re.sub(r"(?<=\. )[A-Z][^.:()]* \(([^()]+)\): ", r"\1: ", table.caption)
    text = to_csv(replace(table, caption=caption))
    for gained in (MEANING, f"({OLD_READER})", WHAT_LEVEL_IS):
        text = text.replace(f" {gained}", "")
    return text.replace(", (-) loses to it and (=) is level with it", " and (-) loses to it")


def assert_same_with_the_served_row_apart(table):
    """A served model's stored figures now stand in a table of written guesses.

    Baselines are on the leaderboard alone, where they answer the same sample as the models, and
    no column is left empty for the paper.
    """
    is_written = table.name == "prediction_written"
    then = Path(f"tables/{'prediction_table3' if is_written else table.name}.csv").read_text()
    then, now = (pd.read_csv(StringIO(x), dtype=str) for x in (then, as_released(table)))
    then_said, now_said = (each.pop("caption")[0] for each in (then, now))
    assert then_said[then_said.index("WP: ") :].partition(" The paper used")[0] in now_said
    is_served = then["model"].str.contains("smollm2_served")
    if is_written:
        expected = then[is_served][now.columns[:11]]
    elif table.name == "leaderboard":
        expected = then[~is_served]
    else:
        is_dropped = then["model"].isin(["mode", "copy"]) & ~then["corpus"].str.contains("Numer")
        expected = then[~is_served & ~is_dropped].filter(regex="(?<! paper)$")
        assert list(expected.columns) == list(now.columns)
    assert len(expected)
    pd.testing.assert_frame_equal(now[expected.columns], expected.reset_index(drop=True))


@pytest.mark.parametrize(
    ("release", "profile"),
    [
        *(("0.1.0", x) for x in ("", "profiles/base", "profiles/extended", "profiles/demo")),
        *(("0.2.0", x) for x in ("", "profiles/encodings", "profiles/leaderboard")),
    ],
    indirect=["release"],
)
def test_the_published_tables_come_out_the_same_from_migrated_records(release, profile):
    with chdir(release.folder / profile):
        migration = plan_migration()
        assert bool(migration.records) == (release.version == "0.1.0") and not migration.unknown
        try:
            for path, record in migration.records.items():
                write_json(path, record)
            workspace = load_workspace()
            assert not any(workspace.results_of(x).changes(x) for x in workspace.cells.values())
            for table in tables_of_metrics(workspace):
                if (release.version, table.name) == ("0.1.0", "agreement"):
                    assert_same_agreement(table)
                elif profile == "profiles/leaderboard":
                    assert_same_with_the_served_row_apart(table)
                else:
                    assert as_released(table) == Path(f"tables/{table.name}.csv").read_text()
        finally:
            call("git", "checkout", "predictions")


@only_for("0.3.0")
def test_the_last_releases_published_records_need_no_migration(release):
    for lock in [release.folder / "dvc.lock", *release.folder.glob("profiles/*/dvc.lock")]:
        with chdir(lock.parent):
            assert plan_migration() == Migration(), lock


@only_for("0.3.0")
def test_upgrade_leaves_a_folder_named_headline_to_its_user(released, numbench):
    Path("headline").mkdir()
    assert numbench("upgrade").refuses("headline/", "Rename yours")


def test_upgrade_corrects_stored_masked_scores_and_nothing_else(finished, numbench):
    file = Path("predictions/masking/who/mask__small/mask_on_num.seed0.parquet")
    call("dvc", "init", "--no-scm")
    right = pd.read_parquet(file)
    right.assign(em_masked=0.0, f1_masked=0.5).to_parquet(file)
    assert "1 files" in numbench("upgrade", "--dry").out and not pd.read_parquet(file).equals(right)
    assert numbench("upgrade").status == 0 and pd.read_parquet(file).equals(right)
    assert "masked scores" not in numbench("upgrade").out
