"""Where a result came from."""

import platform
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from numbench.common.layout import PACKAGE


def versions(*libraries: str) -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


def provenance(*libraries: str, **details: Any) -> dict[str, Any]:
    return {
        "commit": _commit(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions("numbench", *libraries),
        **details,
    }


def _commit() -> str | None:
    """The workspace's commit, with `+changes` if the code differs from it."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()

    try:
        commit = git("rev-parse", "--verify", "--short=12", "HEAD")
        changed = git("--no-optional-locks", "status", "--porcelain", "--", str(PACKAGE))
    except FileNotFoundError:
        return None
    return commit + ("+changes" if changed else "") if commit else None
