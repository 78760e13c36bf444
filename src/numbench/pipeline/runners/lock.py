"""One run or upgrade at a time in a workspace."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from numbench.io.errors import UserError
from numbench.io.paths import SCRATCH


@contextmanager
def workspace_lock() -> Iterator[None]:
    """Hold the current workspace. The system lets go of it however this process ends."""
    SCRATCH.mkdir(exist_ok=True)
    try:
        held = FileLock(SCRATCH / "run.lock").acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"another run or upgrade is already under way in {Path.cwd()}. Wait for it to end, or "
            f"stop it. Its logs are in {SCRATCH / 'logs'}."
        ) from None
    with held:
        yield
