"""Where a served model's replies are kept, and for how long. They cost money.

A stage of the pipeline keeps them when it has finished, since DVC reruns it for a new task or
another `concurrency`. Another run keeps them only if some were cut off, for a run with more room.
A finished run that is repeated just as it was can only be meant to get new replies, so it does.
"""

from collections.abc import Sequence
from pathlib import Path

from numbench.evaluation.journal import Journal
from numbench.io.cache import cache_folder
from numbench.io.files import digest_text, remove, write_text
from numbench.tasks.prompt import Prompt

_FINISHED_BY = "finished_by"  # A file that names the run which last finished in its folder.


class ServedJournals:
    """The journals of one run of a served model. A reply is kept under its prompt."""

    def __init__(self, model: object, run: object, stage: Path | None) -> None:
        """`run` is all that sets this run apart, and `stage` is a stage's output folder."""
        self._model, self._run, self._stage = model, digest_text(run), stage
        self._folders: set[Path] = set()

    def open(self, title: str, prompts: Sequence[Prompt], turn: int) -> Journal:
        """Open the journal of prompts that this run asks for the `turn`th time."""
        keys = [digest_text(prompt.as_turns()) for prompt in prompts]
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
