"""Send many prompts to a served model at once. Requests can cost money, so none is wasted."""

import threading
from collections import Counter, defaultdict
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing

from numbench.backends.served.client import ChatClient
from numbench.backends.served.completions import Completion
from numbench.backends.served.revisions import RevisionStore
from numbench.backends.served.room import RoomFinder
from numbench.backends.served.workers import Workers
from numbench.config.evaluated import ModelEntry
from numbench.io.errors import say
from numbench.io.usage import Usage
from numbench.tasks.prompt import Prompt, Reply


class ServedModel:
    """A model behind a server. Its replies are cached on disk only if it has a revision."""

    def __init__(self, entry: ModelEntry, key_variable: str | None) -> None:
        client = ChatClient(entry, key_variable)
        self._entry, self._finder = entry, RoomFinder(client, entry.max_tokens)
        self._store = RevisionStore(client.url, entry) if entry.revision else None
        self._turns: Counter[Prompt] = Counter()

    def generate(self, prompts: Sequence[Prompt]) -> Generator[tuple[int, Reply], None, None]:
        """Yield each prompt's index and its reply.

        A prompt from an earlier call is sent again: an audit asks twice to learn how much a model
        varies, which a cached reply would hide.
        """
        with closing(self.complete(prompts, {})) as completions:
            yield from ((place, completion.reply) for place, completion in completions)
        self._turns.update(set(prompts))

    def complete(
        self, prompts: Sequence[Prompt], cut: Mapping[Prompt, Completion]
    ) -> Generator[tuple[int, Completion], None, None]:
        """Yield each prompt's place and its completion. Equal prompts are sent once.

        `cut` has earlier completions that ran out of room. Their prompts start with more.
        """
        places = defaultdict(list)
        for place, prompt in enumerate(prompts):
            places[prompt].append(place)
        with closing(self._completions(list(places), cut)) as completions:
            for prompt, completion in completions:
                first, *repeats = places[prompt]
                yield first, completion
                yield from ((x, completion._replace(spent=Usage(0, 0, 0, 0))) for x in repeats)

    def _completions(
        self, prompts: list[Prompt], cut: Mapping[Prompt, Completion]
    ) -> Generator[tuple[Prompt, Completion], None, None]:
        earlier = {**cut, **self._stored(prompts)}
        kept = {x: earlier[x] for x in prompts if x in earlier and self._can_reuse(earlier[x])}
        if kept:
            say(
                f"Reusing {len(kept):,} of {len(prompts):,} replies, kept under the revision "
                f"{self._entry.revision!r}. If the model has changed, give it a new one."
            )
        yield from kept.items()

        def send(prompt: Prompt, stop: threading.Event) -> Completion:
            completion = self._finder.complete(prompt, earlier.get(prompt), stop)
            if self._store:
                self._store.put(prompt, self._turns[prompt], completion)
            return completion

        missing = [prompt for prompt in prompts if prompt not in kept]
        for wave in _in_waves(missing):
            yield from Workers(send, wave, self._entry.concurrency).results()

    def _stored(self, prompts: list[Prompt]) -> dict[Prompt, Completion]:
        if self._store is None:
            return {}
        found = {prompt: self._store.get(prompt, self._turns[prompt]) for prompt in prompts}
        return {prompt: completion for prompt, completion in found.items() if completion}

    def _can_reuse(self, completion: Completion) -> bool:
        """Return whether a stored completion can stand for a new one.

        A reply that was cut short is tried with more room: the server's limit may have been raised.
        """
        return completion.cut_by is None or completion.room == self._entry.max_tokens


def _in_waves(prompts: list[Prompt]) -> list[list[Prompt]]:
    """Order prompts with documents: the longest alone, and then the others by their documents.

    A server does not say what it can hold, so this has it refuse before anything is paid for.
    Requests that begin alike and follow each other are read once by a server with a prompt cache.
    """
    if not any(prompt.context for prompt in prompts):
        return [prompts]
    longest = max(prompts, key=lambda prompt: len(prompt.question))
    others = [prompt for prompt in prompts if prompt is not longest]
    return [[longest], sorted(others, key=lambda prompt: (-len(prompt.context), prompt.context))]
