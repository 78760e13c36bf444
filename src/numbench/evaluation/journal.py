"""Keep a model's answers on disk as they come, so that a later run need not ask for them again."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

Kept = Any  # An answer in a form that JSON gives back unchanged.


class Journal:
    """The answers to some questions, one on each line. One without a file keeps nothing."""

    def __init__(self, file: Path | None, keys: Sequence[int | str]) -> None:
        """`keys` has, for each question in turn, what its answer is kept under."""
        self._file, self._keys = file, keys

    def read(self) -> dict[int, Kept]:
        """Return the answers by their question's place. A line that was cut off is left out."""
        answers: dict[int | str, Kept] = {}
        with suppress(FileNotFoundError):
            for line in self._file.read_bytes().splitlines() if self._file else []:
                with suppress(json.JSONDecodeError):
                    answers.update([json.loads(line)])
        return {place: answers[key] for place, key in enumerate(self._keys) if key in answers}

    @contextmanager
    def adding(self) -> Iterator[Callable[[int, Kept], object]]:
        """Give a function that writes an answer through at once, so that a kill loses none."""
        if self._file is None:
            yield lambda place, answer: None
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("ab", buffering=0) as stream:
            yield lambda place, answer: stream.write(
                f"\n{json.dumps([self._keys[place], answer])}".encode()
            )

    def remove(self) -> None:
        if self._file:
            self._file.unlink(missing_ok=True)
