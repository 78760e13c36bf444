"""Where a result came from."""

import platform
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from numbench.io.git import ask_git
from numbench.io.paths import PACKAGE


def versions(*libraries: str) -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


def provenance(*libraries: str, **details: Any) -> dict[str, Any]:
    """A record of the commit, the date and the versions of `libraries`, with `details` added."""
    return {
        "commit": _commit(),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions("numbench", *libraries),
        **details,
    }


def _commit() -> str | None:
    """The workspace's commit, with `+changes` if the code differs from it."""
    commit = ask_git("rev-parse", "--verify", "--short=12", "HEAD")
    if commit is None:
        return None
    has_changes = ask_git("status", "--porcelain", "--", str(PACKAGE))
    return commit.decode().strip() + ("+changes" if has_changes else "")
