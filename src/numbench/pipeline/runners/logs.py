"""The log of each stage that `numbench run` starts, and what it says of the stage."""

import re
from pathlib import Path

from numbench.io.paths import SCRATCH

_OUR_ERROR = re.compile(r"^error: (.*)", re.MULTILINE)
_EXCEPTION = re.compile(r"Traceback \(most recent call last\):\n(?:[ \t].*\n)+((?:.+\n?){1,5})")
_PROCESS_PREFIX = re.compile(r"^\[rank\d+\]: ", re.MULTILINE)
_FROM_DVC = ("ERROR: failed to reproduce", "Running stage", "> ")


def log_file(stage: str) -> Path:
    """Return the file that a stage's output goes to."""
    return SCRATCH / "logs" / f"{stage}.log"


def read_log(stage: str) -> str:
    """Read what a stage has printed so far."""
    return log_file(stage).read_text(errors="replace") if log_file(stage).exists() else ""


def last_line(log: str) -> str:
    """Return the last line of a stage's output that is not blank."""
    return log.strip().rpartition("\n")[2].strip()


def failure_message(log: str) -> str:
    """Say why a stage failed: by our own message, its exception, or the last that it printed.

    DVC's closing line says only that the command failed. It is all there is to show if the command
    printed nothing or was killed.
    """
    lines = _PROCESS_PREFIX.sub("", log).splitlines()
    own = "\n".join(line for line in lines if not line.startswith(_FROM_DVC))
    if ours := _OUR_ERROR.search(own):
        return ours[1]
    # With several processes, the launcher's own exception comes after the stage's.
    exceptions = [text for text in _EXCEPTION.findall(own) if "ChildFailedError" not in text]
    if exceptions:
        return " ".join(exceptions[-1].split())
    if killed := re.search(r"exited with (?:-(\d+)|(137))$", last_line(log)):
        return f"it was killed by signal {killed[1] or 9}. If that is 9, memory may have run out."
    return last_line(own) or last_line(log)
