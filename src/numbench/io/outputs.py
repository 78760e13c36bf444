"""Guard the files that a user names as outputs, so that none of their own work is overwritten.

The cache keeps the digest of each output. So a file counts as numbench's until someone edits it.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from numbench.io.errors import UserError
from numbench.io.files import atomic_path
from numbench.io.paths import cache_folder

Recogniser = Callable[[Path], bool]


def check_output(
    target: Path, inputs: Iterable[Path | str] = (), is_ours: Recogniser | None = None
) -> None:
    """Refuse a target that is one of the command's inputs, or that numbench did not write.

    `is_ours` can recognise by its content a file that was written with another cache.
    """
    if not target.exists():
        return
    if any(Path(path).exists() and target.samefile(path) for path in inputs):
        raise UserError(f"{target} is an input, and would be replaced. Name another output.")
    if not target.is_file():
        raise UserError(f"{target} is there already, and is not a file. Name another output.")
    if (
        target.stat().st_size
        and not _cache_entry(target).exists()
        and not (is_ours and is_ours(target))
    ):
        raise UserError(
            f"{target} would be replaced, but numbench did not write it, or it has been edited "
            "since. Name another output, or move the file away."
        )


@contextmanager
def guarded_output(
    target: Path, inputs: Iterable[Path | str] = (), is_ours: Recogniser | None = None
) -> Iterator[Path]:
    """Yield a draft path named like `target`, which replaces it if `check_output` agrees.

    A file that already holds exactly what was written is no loss, and is accepted too.
    """
    with atomic_path(target) as partial:
        draft = partial.with_name("draft") / target.name
        draft.parent.mkdir()
        yield draft
        entry = _cache_entry(draft)
        check_output(
            target, inputs, lambda old: _cache_entry(old) == entry or bool(is_ours and is_ours(old))
        )
        with suppress(OSError):  # With a read-only cache, the output is still worth having.
            entry.parent.mkdir(parents=True, exist_ok=True)
            entry.touch()
        draft.replace(partial)


def check_report(
    target: Path, inputs: Iterable[Path | str], is_ours: Recogniser | None = None
) -> None:
    """Refuse a place that the page of `--report` cannot be written to, before the long work."""
    if target.suffix.lower() not in (".html", ".htm") or target.is_dir():
        raise UserError(f"--report: {target} must be a file whose name ends in .html.")
    check_output(target, inputs, is_ours)


def _cache_entry(file: Path) -> Path:
    """Return the marker in the cache that exists if numbench wrote a file with this content."""
    with file.open("rb") as stream:
        return cache_folder("written") / hashlib.file_digest(stream, "sha256").hexdigest()
