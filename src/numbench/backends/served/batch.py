"""Put many prompts to a served model at once. Requests can cost money, so none is wasted."""

import hashlib
import json
import threading
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path

from numbench.backends.served.client import ChatClient
from numbench.backends.served.completions import ending_of
from numbench.config.evaluated import ModelEntry
from numbench.io.cache import cache_folder
from numbench.io.errors import UserError, say
from numbench.io.files import read_json, write_json
from numbench.tasks.prompt import Prompt, Reply


class ServedModel:
    """A model behind a server. Only under a revision are its replies kept and used again."""

    def __init__(self, entry: ModelEntry, key_variable: str | None) -> None:
        self._entry, self._client = entry, ChatClient(entry, key_variable)

    def generate(self, prompts: Sequence[Prompt]) -> Generator[tuple[int, Reply], None, None]:
        """Yield each prompt's place and its reply. Equal prompts are sent once."""
        places = defaultdict(list)
        for place, prompt in enumerate(prompts):
            places[prompt].append(place)
        with closing(self._replies(places)) as replies:
            for prompt, reply in replies:
                yield from ((place, reply) for place in places[prompt])

    def _replies(self, prompts: Iterable[Prompt]) -> Generator[tuple[Prompt, Reply], None, None]:
        """Each distinct prompt with its reply, as the replies come.

        After a failure no request begins, and those under way are yielded before it is raised.
        """
        known = {prompt: self._kept(prompt) for prompt in prompts}
        if kept := {prompt: reply for prompt, reply in known.items() if reply}:
            say(
                f"Reusing {len(kept):,} of {len(known):,} replies, kept under the revision "
                f"{self._entry.revision!r}. If the model has changed, give it a new one."
            )
        yield from kept.items()
        failures: list[Exception] = []
        stop = threading.Event()

        def reply_to(prompt: Prompt) -> Reply | None:
            try:
                return None if stop.is_set() else self._generate_and_keep(prompt, stop)
            except (UserError, OSError) as failure:
                failures.append(failure)
                stop.set()
                return None

        pool = ThreadPoolExecutor(self._entry.concurrency)
        try:
            asked = {pool.submit(reply_to, each): each for each in known if each not in kept}
            for done in as_completed(asked):
                if reply := done.result():
                    yield asked[done], reply
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        if failures:
            raise failures[0]

    def _generate_and_keep(self, prompt: Prompt, stop: threading.Event) -> Reply:
        if (file := self._file(prompt)) is not None:
            file.parent.mkdir(parents=True, exist_ok=True)  # If that fails, nothing is paid for.
        reply = self._client.generate(prompt, stop)
        if file is not None and reply.ending != "refused":  # A filter is no part of a revision.
            reason = "length" if reply.ending == "cut_short" else "stop"
            write_json(file, {"content": reply.text, "finish_reason": reason})
        return reply

    def _kept(self, prompt: Prompt) -> Reply | None:
        if (file := self._file(prompt)) is None or not file.is_file():
            return None
        kept = read_json(file)
        ending = ending_of(kept["finish_reason"], kept["content"])
        return Reply(kept["content"], ending) if ending in ("finished", "cut_short") else None

    def _file(self, prompt: Prompt) -> Path | None:
        entry, client = self._entry, self._client
        if not entry.revision:
            return None
        turns = prompt.as_turns()
        asked = turns if prompt.solved else turns[0]["content"]
        request = [client.url, entry.model, entry.revision, asked, client.options]
        digest = hashlib.sha256(json.dumps(request).encode()).hexdigest()
        return cache_folder("replies") / digest[:2] / f"{digest}.json"
