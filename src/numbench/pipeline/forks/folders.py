"""Where a fork server listens, and which process it lives for.

Each server has a folder that only its user can enter, with a unix socket in it. The server holds a
lock on the folder, so a folder that is not locked has no server, however that ended.
"""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

OWNER = "NUMBENCH_RUN_PID"  # Set by `numbench run`, so that its jobs share their servers.
SOCKET = "socket"
_PREFIX = "numbench-forks-"


def folder_for(owner: int, key: str) -> Path:
    """Return the folder of the server that lives for a process, and suits the stages of a key."""
    return _temporary() / f"{_PREFIX}{owner}-{key}"


@contextmanager
def open_private(folder: Path) -> Iterator[int]:
    """Give a descriptor of a folder. Raise PermissionError if another user could enter it."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        status = os.fstat(descriptor)
        if status.st_uid != os.geteuid() or stat.S_IMODE(status.st_mode) & 0o077:
            raise PermissionError(f"{folder} is not private")
        yield descriptor
    finally:
        os.close(descriptor)


def address_in(descriptor: int) -> str:
    """Return the socket's path through its open folder. The full one could be too long to bind."""
    return f"/proc/self/fd/{descriptor}/{SOCKET}"


def take_if_free(descriptor: int) -> bool:
    """Lock a folder unless a server has it, and return whether that was done."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def remove(folder: Path) -> None:
    """Remove a server's folder, if it is still there."""
    with suppress(OSError):
        (folder / SOCKET).unlink(missing_ok=True)
        folder.rmdir()


def remove_abandoned() -> None:
    """Remove the folders of servers that were themselves killed."""
    for folder in _temporary().glob(f"{_PREFIX}*"):
        with suppress(OSError), open_private(folder) as descriptor:
            if take_if_free(descriptor):
                remove(folder)


def stop_servers(owner: int) -> None:
    """End the servers that live for a process, and wait until they have gone."""
    for folder in _temporary().glob(f"{_PREFIX}{owner}-*"):
        with suppress(OSError), open_private(folder) as descriptor:
            remove(folder)  # A server ends when it has lost its socket.
            fcntl.flock(descriptor, fcntl.LOCK_EX)


def find_owner() -> int:
    """Return the process that runs this stage's pipeline: `numbench run`, or else `dvc repro`."""
    ancestors = [os.getppid()]
    with suppress(OSError):  # /proc can hide other users' processes.
        while ancestors[-1] > 1:
            ancestors.append(int(_status(ancestors[-1])[1]))
    for pid in ancestors:
        if str(pid) == os.environ.get(OWNER):
            return pid
    # DVC names the stage to the shells below it, and so is the nearest process without that name.
    named = b"DVC_STAGE=" + os.environb.get(b"DVC_STAGE", b"")
    for pid in ancestors:
        if named not in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
            return pid
    raise ProcessLookupError("this stage was not started by DVC")


def start_time(pid: int) -> str | None:
    """Return when a process started, which tells it from a later one. None if it has ended."""
    try:
        status = _status(pid)
    except OSError:
        return None
    return None if status[0] in "ZX" else status[19]


def _status(pid: int) -> list[str]:
    """Return the fields of /proc/PID/stat that follow the program's name: state, parent, ..."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()


def _temporary() -> Path:
    return Path(os.environ.get("TMPDIR") or "/tmp").absolute()
