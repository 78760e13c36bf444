"""Write files and folders atomically, read JSON, and hash texts and files."""

import errno
import hashlib
import json
import os
import shutil
import socket
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_ABANDONED_AFTER = 24 * 3600  # Seconds. Another machine's process cannot be looked up.


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path for a file or folder, which becomes `target` if the block succeeds.

    Each writer has its own folder in `.NAME.partial`, and the last to finish wins.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    shared = target.with_name(f".{target.name}.partial")
    _remove_abandoned(shared)
    own = _own_folder(shared)
    try:
        yield (partial := own / "new.partial")
        if partial.is_dir():
            _replace_folder(partial, target)
        else:
            partial.replace(target)
    finally:
        remove(own)
        with suppress(OSError):  # Another writer is still in it.
            shared.rmdir()


def _own_folder(shared: Path) -> Path:
    prefix = f"{digest_text(socket.gethostname())}-{os.getpid()}-"
    while True:
        with suppress(FileExistsError):
            shared.mkdir()
        try:
            return shared / Path(tempfile.mkdtemp(prefix=prefix, dir=shared)).name
        except FileNotFoundError:  # Another writer has just finished, and removed it.
            continue


def _remove_abandoned(shared: Path) -> None:
    """Delete what killed writers have left."""
    if shared.is_symlink() or shared.is_file():
        shared.unlink(missing_ok=True)
    with suppress(FileNotFoundError):  # Another writer can remove any of it first.
        for left in shared.iterdir():
            if _is_abandoned(left):
                remove(left)


def _is_abandoned(folder: Path) -> bool:
    import psutil

    host, _, rest = folder.name.partition("-")
    if host == digest_text(socket.gethostname()):
        return not psutil.pid_exists(int(rest.partition("-")[0]))
    return time.time() - folder.stat().st_mtime > _ABANDONED_AFTER


def _replace_folder(new: Path, target: Path) -> None:
    """Replace a folder. No rename can overwrite one, so the old folder is first moved aside."""
    old = new.with_name("old.partial")
    while True:
        with suppress(FileNotFoundError):
            target.rename(old)
        try:
            new.rename(target)
            return
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
            remove(old)  # Another writer came between the two steps.


@contextmanager
def atomic_folder(target: Path) -> Iterator[Path]:
    """Yield an empty folder to write into, which replaces `target` if the block succeeds."""
    with atomic_path(target) as partial:
        partial.mkdir()
        yield partial


def remove(path: Path) -> None:
    """Delete a file or folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole or not at all."""
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8"))


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, allow_nan=False, ensure_ascii=False) + "\n")


def write_json_lines(path: Path, records: Iterable[Any]) -> None:
    write_text(path, "".join(json.dumps(record, default=str) + "\n" for record in records))


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def digest_text(*parts: object) -> str:
    """Return a short hash that is the same on every machine: for ids, splits and samples."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.blake2b(joined.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


def files_in(path: Path) -> list[Path]:
    """List a file itself, or all the files below a folder, sorted and without `__pycache__`."""
    found = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [file for file in found if file.is_file() and "__pycache__" not in file.parts]


def digest_files(paths: Iterable[Path]) -> str:
    """Hash the names and contents of files and folders, regardless of where they lie."""
    total = hashlib.sha256()
    for path in paths:
        for file in files_in(path):
            total.update(os.fsencode(file.relative_to(path.parent)))
            with file.open("rb") as stream:
                total.update(hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()
