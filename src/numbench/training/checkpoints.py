"""Write and read a run's checkpoints, in a scratch folder that is locked while it trains."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

import torch
from filelock import FileLock, Timeout

from numbench.io.errors import UserError, say
from numbench.io.files import atomic_path, remove
from numbench.io.paths import SCRATCH

_CHECKPOINTS_KEPT = 2


def is_first_process() -> bool:
    """Return whether this is the process that validates and writes, where several train."""
    return os.environ.get("RANK", "0") == "0"


class Checkpoint(TypedDict):
    """Everything that a run needs in order to resume."""

    model: dict[str, torch.Tensor]
    optimizer: dict[str, Any]
    history: dict[str, Any]  # The fields of `History`.


class Checkpoints:
    """A run's checkpoints. The two newest are kept, in case one is damaged."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, step: int, state: Checkpoint) -> None:
        """Write a checkpoint through to the disk, and delete the older ones."""
        path = self.folder / f"{step:09d}.pt"
        try:
            with atomic_path(path) as partial, partial.open("wb") as stream:
                torch.save(state, stream)
                stream.flush()
                os.fsync(stream.fileno())
        except (OSError, RuntimeError) as error:
            cause = error.__context__ or error
            raise UserError(
                f"cannot write the checkpoint {path} ({cause}). If the disk is full, free some "
                "space and run again: training resumes from the last whole checkpoint."
            ) from None
        for old in self._newest_first()[_CHECKPOINTS_KEPT:]:
            old.unlink()

    def latest(self) -> Checkpoint | None:
        """Return the newest whole checkpoint, if there is one."""
        for path in self._newest_first():
            if _is_whole(path):
                return torch.load(path, map_location="cpu", weights_only=True)
            say(f"The checkpoint {path} is damaged, and is passed over.")
        return None

    def _newest_first(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.pt"), reverse=True)


@contextmanager
def checkpoints_for(output: Path, fingerprint: str) -> Iterator[Checkpoints]:
    """Lock the training of `output`, and yield its checkpoints.

    Checkpoints with another fingerprint are deleted first. This run's are deleted if it succeeds.
    """
    cell = SCRATCH / output
    if not is_first_process():
        yield Checkpoints(cell / fingerprint)
        return
    cell.mkdir(parents=True, exist_ok=True)
    lock = FileLock(cell.with_suffix(".lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UserError(
            f"another process is training {output}. Wait for it to end, or stop it."
        ) from None
    try:
        for other in cell.iterdir():
            if other.name != fingerprint:
                say("The parameters, data or code changed: the old checkpoint is discarded.")
                remove(other)
        yield Checkpoints(cell / fingerprint)
        remove(cell)
    finally:
        lock.release()


def _is_whole(path: Path) -> bool:
    """Check the archive's checksums, which torch.load does not."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, EOFError):
        return False
