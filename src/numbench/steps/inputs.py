"""Fail a stage if one of its inputs changed while it ran.

DVC hashes a stage's inputs after its command. An input that was edited meanwhile would be recorded
as done, although the output was made from the old one. So such a stage must fail instead.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from numbench.config.base import Settings, parse_settings, read_yaml
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import digest_files, digest_text, files_in
from numbench.steps.fingerprints import Code

T = TypeVar("T")
S = TypeVar("S", bound=Settings)


class Inputs:
    """The parameters, files and code that a step reads. It names each here, to have it watched."""

    def __init__(self) -> None:
        self._watched: dict[str, tuple[Callable[[], Any], Any]] = {}
        self._only_guarded: set[str] = set()

    def watch(self, name: str, read: Callable[[], T]) -> T:
        """Return what `read` gives now. The stage fails if it gives anything else at the end."""
        return self._watched.setdefault(name, (read, read()))[1]

    def guard(self, name: str, read: Callable[[], Any]) -> None:
        """Watch what decides how much a stage does, but no part of it: the digest leaves it out."""
        self.watch(name, read)
        self._only_guarded.add(name)

    def all_parameters(self) -> dict[str, Any]:
        """Return the whole of params.yaml."""
        return self.watch(str(paths.PARAMS), read_yaml)

    def parameter(self, *keys: str) -> Any:
        """Return the value at a path of keys in params.yaml, or None if there is none."""

        def read() -> Any:
            value: Any = read_yaml()
            for key in keys:
                value = value.get(key) if isinstance(value, dict) else None
            return value

        return self.watch(f"{'.'.join(keys)} in {paths.PARAMS}", read)

    def settings(self, model: type[S], *keys: str) -> S:
        """Return the mapping at a path of keys in params.yaml, as a `model`."""
        return parse_settings(model, self.parameter(*keys) or {}, ".".join(keys))

    def file(self, path: Path) -> Path:
        """Watch the content of a file or folder, and return its path."""
        self.watch(str(path), lambda: digest_files([path]))
        return path

    def users_file(self, path: Path) -> Path:
        """Watch a user's file and its date: an edit that is undone can still have been read."""
        self.file(path)
        self.watch(f"the date of {path}", lambda: [f.stat().st_mtime_ns for f in files_in(path)])
        return path

    def code(self, name: str, fingerprint: Callable[[Code], str]) -> str:
        """Watch some code, and return its fingerprint as stages store it.

        The exact fingerprint is what is watched, and so what checkpoints and journals are kept
        under: `make same-results` compares finished results, and not the state of unfinished work.
        """
        self.watch(name, lambda: fingerprint(Code().exact()))
        return fingerprint(Code())

    def stored_code(self, name: str, fingerprint: Callable[[Code], str], stored: Path) -> None:
        """Watch some code, and fail unless `stored`, which DVC will record, has its fingerprint."""
        now = self.code(name, fingerprint)
        if stored.is_file() and stored.read_text(encoding="utf-8") != now:
            raise UserError(
                f"{name} changed after {stored} was written. Run `dvc repro` again, without "
                "--single-item, or run `dvc repro code` first."
            )

    def step_code(self, step: str) -> None:
        """Watch the code of the step itself."""
        stored = paths.FINGERPRINTS / step
        self.stored_code("numbench's code", lambda code: code.of_step(step), stored)

    def encoding_code(self, encoding: str) -> None:
        """Watch the code of a built-in encoding, or a user's own. The step's covers the default."""
        if not encoding:
            return
        own = self.parameter("own_encodings", encoding, "code")
        self.stored_code(
            f"the code of {encoding}",
            lambda code: code.of_own_code(Path(own)) if own else code.of_encoding(encoding),
            paths.ENCODING_FINGERPRINTS / encoding,
        )

    def digest(self) -> str:
        """Return a hash of all that has been read so far."""
        values = {
            name: x for name, (_, x) in self._watched.items() if name not in self._only_guarded
        }
        return digest_text(json.dumps(values, sort_keys=True, default=str))

    def require_unchanged(self) -> None:
        """Fail if anything that was read is now different."""
        for name, (read, before) in self._watched.items():
            try:
                is_same = read() == before
            except (KeyError, FileNotFoundError):  # It was removed.
                is_same = False
            if not is_same:
                raise UserError(
                    f"{name} changed while this stage ran, so it is not recorded as done. "
                    "Run again."
                )
