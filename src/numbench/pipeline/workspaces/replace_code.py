"""Replacing a workspace's copy of the code, and keeping what its user added or edited.

Each file is written whole and the manifest comes last, so a second run finishes an interrupted one.
"""

import io
import shutil
import textwrap
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from packaging.version import Version
from ruamel.yaml import YAML

from numbench.config.base import parse_yaml
from numbench.io.errors import UserError
from numbench.io.files import files_in, read_json, write_bytes
from numbench.pipeline.workspaces.template import (
    CODE,
    MANIFEST,
    digest,
    finish_installation,
    installed_files,
)

# The first release wrote no manifest. This is the one that it would have written.
_FIRST_MANIFEST = Path(__file__).with_name("installed_0.1.0.json")
_CATALOGUE, _LAUNCHER = f"{CODE}/corpora.yaml", f"{CODE}/stages/run.sh"
_HALF_UPGRADED = b"""\
echo "error: this workspace is half upgraded. Run: numbench upgrade" >&2
exit 2
"""


@dataclass
class Replacement:
    """What an upgrade will do to a workspace's files."""

    old_version: str
    changes: dict[str, bytes | None] = field(default_factory=dict)  # None removes the file.
    backups: dict[str, Path] = field(default_factory=dict)  # Of the files that the user edited.


def plan_replacement() -> Replacement:
    """Compare each file as it was installed, as it is now, and as it would be installed today."""
    manifest = read_json(Path(MANIFEST) if Path(MANIFEST).is_file() else _FIRST_MANIFEST)
    if Version(manifest["version"]) > Version(version("numbench")):
        raise UserError(
            f"this workspace has numbench {manifest['version']}, and {version('numbench')} is "
            "installed. Install the newer one."
        )
    plan, new_files = Replacement(manifest["version"]), installed_files()
    for name in sorted({*manifest["files"], *new_files}):
        old, new = manifest["files"].get(name), new_files.get(name)
        now = Path(name).read_bytes() if Path(name).is_file() else None
        if now is not None and now not in (new, _HALF_UPGRADED) and digest(now) != old:
            if new is not None and digest(new) == old:  # Only the user has changed it.
                continue
            new = _with_users_entries(name, now, new)
            if new != now:
                plan.backups[name] = Path(CODE, "your-edits", f"{name}.{digest(now)[:8]}")
        if new != now:
            plan.changes[name] = new
    return plan


def replace_code(plan: Replacement) -> None:
    """Carry a plan out. Until it is done, every stage refuses to run a mix of two versions."""
    for name, backup in plan.backups.items():
        write_bytes(backup, Path(name).read_bytes())
    if plan.changes:
        launcher = plan.changes.get(_LAUNCHER) or Path(_LAUNCHER).read_bytes()
        write_bytes(Path(_LAUNCHER), _HALF_UPGRADED)
        for name, content in plan.changes.items():
            if content is None:
                Path(name).unlink()
            elif name != _LAUNCHER:
                write_bytes(Path(name), content)
        _remove_emptied_folders()
        write_bytes(Path(_LAUNCHER), launcher)
    finish_installation(Path(), installed_files())


def _with_users_entries(name: str, users: bytes, ours: bytes | None) -> bytes | None:
    """Merge the two files that users add to: their sources stay as they are, and their stages."""
    if ours is None or name not in (_CATALOGUE, "dvc.yaml"):
        return ours
    their_content, our_content = parse_yaml(users, name), parse_yaml(ours, name)
    if name == _CATALOGUE:
        return _appended(users, our_content, their_content, indent="")
    # `stages` is the last key of our dvc.yaml.
    merged = _appended(ours, their_content.get("stages", {}), our_content["stages"], indent="  ")
    return _appended(merged, their_content, our_content, indent="")


def _appended(text: bytes, entries: dict[str, Any], present: dict[str, Any], indent: str) -> bytes:
    """YAML `text`, followed by those `entries` that are not `present` in it."""
    if not (missing := {key: value for key, value in entries.items() if key not in present}):
        return text
    YAML().dump(missing, stream := io.StringIO())
    return text + b"\n" + textwrap.indent(stream.getvalue(), indent).encode()


def _remove_emptied_folders() -> None:
    for folder in sorted(Path(CODE, "src").glob("**/"), reverse=True):
        if not files_in(folder):
            shutil.rmtree(folder)
