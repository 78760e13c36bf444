"""A new workspace. It holds a copy of the code that its stages run, which DVC tracks."""

import io
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from numbench.config.corpora import CorpusFile
from numbench.io.errors import UserError, suggest
from numbench.io.files import write_text
from numbench.io.paths import template
from numbench.pipeline.workspaces.own_data import describe_own_data
from numbench.pipeline.workspaces.template import CODE, install_code

PROFILES = (
    "root",
    "demo",
    "extended",
    "base",
    "paper",
    "leaderboard",
    "encodings",
    "skills",
    "problems",
    "decoders",
    "probes",
)
_IGNORED = [
    *("/data/", "/models/", "/.scratch/", "/dvc_plots/", f"/{CODE}/.venv"),
    *("__pycache__/", ".*.partial"),
]
_DVC_CONFIG = '[core]\n    analytics = false\n[cache]\n    type = "reflink,hardlink,copy"\n'
_WRITTEN = (
    *("dvc.yaml", "dvc.lock", "params.yaml", CODE, ".fingerprints"),
    *("report.html", "report.examples.json"),
)
_OUTPUTS = ("metrics", "headline", "plots", "tables", "predictions", "models")
_DATA_OUTPUTS = (
    *("validated", "raw", "prepared", "encoders", "examples", "vocabularies", "methods"),
    *("own_models", "transfers", "samples", "encodings", "own_encodings"),
    *("evaluation_files", "transcripts", "decoders", "decoder_files", "decoder_replies"),
    *("bases", "questions", "replies", "probe_files"),
)


def create_workspace(folder: Path, profile: str, data: CorpusFile | None = None) -> None:
    """Make a git and DVC workspace from a profile, with `data` as its corpus if given."""
    if profile not in PROFILES:
        raise UserError(f"'{profile}' is not a profile. {suggest(profile, PROFILES)}")
    if shutil.which("git") is None:
        raise UserError("git is not installed, and a workspace needs it. Install git.")
    # The stages would replace these folders, so they count as overwritten too.
    for name in (*_WRITTEN, *_OUTPUTS, *(f"data/{name}" for name in _DATA_OUTPUTS)):
        if (folder / name).exists() or (folder / name).is_symlink():
            raise UserError(f"{folder / name} exists, and would be overwritten. Name a new folder.")
    nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"cannot write in {nearest}. Name a folder that you can write in.")
    yaml = YAML()
    yaml.width = 200
    params = yaml.load(
        template("params.yaml" if profile == "root" else f"profiles/{profile}/params.yaml")
    )
    params["root"] = f"{CODE}/"
    copy = _set_up_for(params, data, folder, profile) if data else None
    folder.mkdir(parents=True, exist_ok=True)
    _start_repository(folder)
    if data and copy:
        (shutil.copytree if Path(data.path).is_dir() else shutil.copyfile)(data.path, copy)
    _add_lines(folder / ".gitignore", [*_IGNORED, _ignore_rule(copy.name)] if copy else _IGNORED)
    _add_lines(folder / ".dvcignore", ["__pycache__", ".*.partial"])
    install_code(folder)
    yaml.dump(params, text := io.StringIO())
    write_text(folder / "params.yaml", text.getvalue())


def _set_up_for(params: Any, data: CorpusFile, folder: Path, profile: str) -> Path | None:
    """Put the file in place of the profile's corpora. Returns where to copy it, if anywhere."""
    source = Path(data.path).resolve()
    if folder.resolve().is_relative_to(source):
        raise UserError(f"{folder} lies within the data. Name a folder outside {data.path}.")
    is_inside = source.is_relative_to(folder.resolve())
    path = source.relative_to(folder.resolve()).as_posix() if is_inside else source.name
    if "${" in path:
        raise UserError(f"DVC would read {path} as a parameter. Rename the file.")
    if not is_inside and (path in (*_WRITTEN, *_OUTPUTS, "data") or (folder / path).exists()):
        raise UserError(f"the workspace cannot take a copy named {path}. Rename the data.")
    name = re.sub(r"[^a-z0-9]+", "_", source.name.lower().partition(".")[0]).strip("_")
    name = name if re.match("[a-z]", name) else f"corpus_{name}".strip("_")
    entry, studies = describe_own_data(data, may_mask_several=profile != "paper")
    params["corpora"], params["masking"]["transfers"] = {}, {}
    for of_the_profile in ("decoders", "title"):
        params.pop(of_the_profile, None)
    if on_some_corpora := params["prediction"].get("further"):
        params["prediction"]["methods"].update(on_some_corpora["methods"])
        del params["prediction"]["further"]
    params["files"] = {name: {**entry, "path": path}}
    for study in ("prediction", "masking", "extrapolation"):
        params[study]["corpora"] = {name: studies[study]} if study in studies else {}
    return None if is_inside else folder / path


def _start_repository(folder: Path) -> None:
    """Make what `git init` and `dvc init` would, without a report to DVC's analytics."""
    if not (folder / ".git").exists():
        done = subprocess.run(["git", "init", "--quiet"], cwd=folder, capture_output=True)
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip()
            raise UserError(f"git cannot make a repository in {folder}: {cause}")
    if not (folder / ".dvc").exists():
        write_text(folder / ".dvc/config", _DVC_CONFIG)
        write_text(folder / ".dvc/.gitignore", "/config.local\n/tmp\n/cache\n")


def _ignore_rule(name: str) -> str:
    return "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name)


def _add_lines(path: Path, lines: list[str]) -> None:
    old = path.read_bytes() if path.exists() else b""
    new = [line for line in map(str.encode, lines) if line not in old.splitlines()]
    with path.open("ab") as stream:
        if old and not old.endswith(b"\n"):
            stream.write(b"\n")
        stream.writelines(line + b"\n" for line in new)
