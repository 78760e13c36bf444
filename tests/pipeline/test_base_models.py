"""A stage that loads an adapter depends on its base model too, wherever that lies."""

import json
import shutil
from pathlib import Path

import pytest
from dvc.repo import Repo
from helpers.support import append, editing_params, run_stage

from numbench.io.errors import UserError
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watch_own_file

USERS = {
    "encoder_folder@mine",
    "evaluate_own_replies@ft-mine",
    "ask_replies@mine",
    "decoder_task@mine",
}


def name_base(folder):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "model.safetensors").write_text(f"The weights of {folder}.")
    Path("tuned").mkdir(exist_ok=True)
    settings = {"base_model_name_or_path": str(folder)}
    Path("tuned/adapter_config.json").write_text(json.dumps(settings))


def link_bases():
    for kind in ("encoder", "own_model", "asked", "decoder"):
        run_stage("prepare", "base", kind, "mine")


def bases_as_dvc_sees_them():
    with Repo() as repo:
        return {
            stage.name: [x.get_hash() for x in stage.deps if x.def_path.startswith("data/bases")]
            for stage in repo.index.stages
            if stage.name in USERS
        }


def changed_between(before, after):
    return {name for name in USERS if before[name] != after[name]}


def test_every_stage_that_loads_an_adapter_sees_its_base_change(here, numbench, tmp_path_factory):
    numbench("init", ".")
    with editing_params() as params:
        params["encoder_folders"] = {"mine": "tuned"}
        params["prediction"]["own_models"] = {"mine": {"path": "tuned"}}
        params["evaluation"] = {"models": {"mine": {"model": "tuned"}}}
        task = {"train": ["drills/add"], "model": {"name": "tuned"}}
        params["decoders"] = {"tasks": {"mine": task}}
    name_base("base")
    link_bases()
    first = bases_as_dvc_sees_them()
    append("base/model.safetensors", "Trained further.")
    assert changed_between(first, bases_as_dvc_sees_them()) == USERS

    name_base(elsewhere := tmp_path_factory.mktemp("base"))
    link_bases()
    assert Path("base/model.safetensors").is_file()
    shutil.rmtree("base")
    moved = bases_as_dvc_sees_them()
    (elsewhere / "tokenizer.json").write_text("{}")
    assert changed_between(moved, bases_as_dvc_sees_them()) == USERS

    Path("tuned/model.safetensors").touch()  # With weights beside it, it needs no other folder.
    link_bases()
    alone = bases_as_dvc_sees_them()
    shutil.rmtree(elsewhere)
    assert bases_as_dvc_sees_them() == alone


def test_a_base_that_changes_while_a_stage_runs_fails_it(here):
    name_base("base")
    watch_own_file(inputs := Inputs(), "tuned")
    append("base/model.safetensors", "Trained further.")
    with pytest.raises(UserError, match="base changed while this stage ran"):
        inputs.require_unchanged()
