"""DVC's experiments: find one by its name, and give one the files that git does not hold."""

import os
from pathlib import Path

from numbench.io.errors import UserError
from numbench.io.git import ask_git


def commit_of_experiment(name: str) -> str | None:
    """Find a finished experiment. Of several with one name, the one on HEAD is meant."""
    listed = ask_git("for-each-ref", "--format=%(refname) %(objectname)", "refs/exps/") or b""
    by_baseline = {}
    for reference, commit in map(str.split, listed.decode().splitlines()):
        # DVC names it refs/exps/<baseline[:2]>/<baseline[2:]>/<name>.
        parts = reference.split("/", 4)
        if parts[4:] == [name] and len(parts[2]) == 2:
            by_baseline[parts[2] + parts[3]] = commit
    head = (ask_git("rev-parse", "HEAD") or b"").decode().strip()
    if len(by_baseline) > 1 and head not in by_baseline:
        raise UserError(
            f"{len(by_baseline)} experiments are named '{name}'. Give the commit of one, from "
            "`dvc exp list --all-commits`."
        )
    return by_baseline.get(head) or next(iter(by_baseline.values()), None)


def link_from_workspace(path: Path) -> None:
    """If this is an experiment's copy of a workspace and lacks a path, link the workspace's own.

    `dvc exp run --temp` and the queue copy only what git holds, and git holds no corpus. DVC names
    the real workspace in DVC_ROOT. A link puts the text in neither git nor DVC's cache.
    """
    original = Path(os.environ.get("DVC_ROOT", "."), path).absolute()
    is_inside = path.resolve().is_relative_to(Path.cwd())
    if is_inside and original.exists() and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(original)
