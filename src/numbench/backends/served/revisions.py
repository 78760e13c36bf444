"""Cache a served model's replies on disk, where a revision says that its weights stay the same."""

import hashlib
import json
from pathlib import Path

from numbench.backends.served.completions import Completion, read_choice
from numbench.backends.served.room import FIRST_ROOM
from numbench.config.evaluated import ModelEntry
from numbench.io.files import digest_text, read_json, write_json
from numbench.io.paths import cache_folder
from numbench.tasks.prompt import Prompt

_FACTS = ("room", "cut_by", "snapshot", "temperature_refused", "spent")


class RevisionStore:
    """The completions of one revision, in a file for each prompt and `max_tokens`.

    `turn` is how often the same run has asked the prompt before, in order to see if replies vary.
    """

    def __init__(self, url: str, entry: ModelEntry) -> None:
        self._model, self._max_tokens = [url, entry.model, entry.revision], entry.max_tokens
        self._fields = entry.request
        self._folder = cache_folder("replies")
        # It has an empty file named for each `max_tokens` under which a reply is kept.
        self._index = self._folder / "max_tokens" / digest_text(*self._model)
        self._index.mkdir(parents=True, exist_ok=True)  # If that fails, nothing is paid for.
        used = {int(file.name) for file in self._index.glob("[0-9]*")}
        self._ceilings = sorted({FIRST_ROOM, entry.max_tokens, *used})

    def get(self, prompt: Prompt, turn: int) -> Completion | None:
        """Return the stored completion that had the most room within this run's `max_tokens`."""
        kept = filter(None, (self._read(prompt, turn, ceiling) for ceiling in self._ceilings))
        fitting = [completion for completion in kept if completion.room <= self._max_tokens]
        return max(fitting, key=lambda x: (x.cut_by is None, x.room), default=None)

    def put(self, prompt: Prompt, turn: int, completion: Completion) -> None:
        if completion.ending == "refused":  # A filter is no part of a revision.
            return
        reason = "length" if completion.ending == "cut_short" else "stop"
        facts = {name: getattr(completion, name) for name in _FACTS}
        (self._index / str(self._max_tokens)).touch()
        write_json(
            self._file(prompt, turn, self._max_tokens),
            {"content": completion.text, "finish_reason": reason, **facts},
        )

    def _read(self, prompt: Prompt, turn: int, max_tokens: int) -> Completion | None:
        if not (file := self._file(prompt, turn, max_tokens)).is_file():
            return None
        kept = read_json(file)
        completion = read_choice(kept | {"message": kept}, max_tokens)
        if completion is None or completion.ending == "refused":
            return None
        return completion._replace(**{name: kept[name] for name in _FACTS if name in kept})

    def _file(self, prompt: Prompt, turn: int, max_tokens: int) -> Path:
        messages = prompt.as_turns()
        asked = messages if len(messages) > 1 else messages[0]["content"]
        request: list[object] = [*self._model, asked, {"temperature": 0, "max_tokens": max_tokens}]
        if self._fields:
            request.append(self._fields)
        if turn:
            request.append(turn)
        digest = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        return self._folder / digest[:2] / f"{digest}.json"
