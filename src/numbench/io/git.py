"""Run git in the workspace, which need not be a repository."""

import shutil
import subprocess
from pathlib import Path


def ask_git(*arguments: str) -> bytes | None:
    """Return a git command's output, or None if it fails or git is not installed."""
    if shutil.which("git") is None:
        return None
    done = subprocess.run(["git", "--no-optional-locks", *arguments], capture_output=True)
    return None if done.returncode else done.stdout


def read_at_revision(revision: str, path: Path) -> bytes | None:
    """Return a workspace file's content at a revision, or None if it was not there."""
    return ask_git("cat-file", "blob", f"{revision}:./{path.as_posix()}")
