"""Keep a model's answers on disk as they come, so that a later run need not ask for them again."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numbench.backends.model import Model
from numbench.io.files import digest_text, remove, write_text
from numbench.io.paths import cache_folder

Kept = Any  # An answer in a form that JSON gives back unchanged.
Turns = list[dict[str, str]]  # A prompt as the messages of a chat.
_FINISHED_BY = "finished_by"  # A file that names the run which last finished in its folder.


class Journal:
    """A file with one answer on each line. A journal without a file keeps nothing."""

    def __init__(self, file: Path | None, keys: Sequence[int | str]) -> None:
        """`keys` gives the key under which each question's answer is kept."""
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
        """Yield a function that appends an answer without buffering, so that a kill loses none."""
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


class ServedJournals:
    """The journals of one run of a served model, in which a reply is kept under its prompt.

    Such replies cost money. A stage of the pipeline keeps them when it has finished, since DVC
    reruns it for a new task or another `concurrency`. Any other run keeps them only if some were
    cut off, for a run with a larger `max_tokens`. A finished run that is repeated just as it was
    can only be meant to get new replies, so it gets them.
    """

    def __init__(self, model: Model, run: object, stage: Path | None) -> None:
        """`run` is all that sets this run apart, and `stage` is the folder of a stage's results."""
        self._model: list[object] = [model.about, model.server and model.server.url]
        if model.server and model.server.fields:
            self._model.append(model.server.fields)
        self._run, self._stage = digest_text(run), stage
        self._folders: set[Path] = set()

    def open(self, title: str, prompts: Sequence[Turns], turn: int) -> Journal:
        """Open the journal of prompts that this run asks for the `turn`th time."""
        keys = list(map(digest_text, prompts))
        owner = self._stage.resolve() if self._stage else digest_text(title, turn, *keys)
        folder = cache_folder("journals") / digest_text(self._model, owner)
        if folder not in self._folders:
            self._folders.add(folder)
            mark = folder / _FINISHED_BY
            is_repeat = mark.is_file() and mark.read_text(encoding="utf-8") == self._run
            remove(folder if is_repeat else mark)
        return Journal(folder / f"{digest_text(title, turn)}.jsonl", keys)

    def finish(self, has_cut_replies: bool) -> None:
        """Keep or delete the journals of a run whose results are stored."""
        if not (self._stage or has_cut_replies):
            self.remove()
            return
        for folder in self._folders:
            write_text(folder / _FINISHED_BY, self._run)

    def remove(self) -> None:
        for folder in self._folders:
            remove(folder)
