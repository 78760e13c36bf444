"""Give a served model as many tokens as its reply needs, up to `max_tokens`.

A server does not stop a reply that is stuck, and many count a request's whole room against a
limit. So a request starts with little room, and is sent again with more if that was not enough.
"""

import re
import threading

from numbench.backends.served.client import ChatClient, TooLarge
from numbench.backends.served.completions import Completion
from numbench.io.errors import UserError
from numbench.io.usage import total_usage
from numbench.tasks.prompt import Prompt

FIRST_ROOM = 2048
_GROWTH = 4
_SHRINKAGE = 0.75
_MOST_NUMBERS_READ = 6


class RoomFinder:
    """Finds the token limit, or room, that each reply needs. Several threads can share it."""

    def __init__(self, client: ChatClient, max_tokens: int) -> None:
        self._client, self._max_tokens = client, max_tokens
        self._usual_room = min(FIRST_ROOM, max_tokens)

    def complete(self, prompt: Prompt, cut: Completion | None, stop: threading.Event) -> Completion:
        """Get a prompt's final completion. `cut` is an earlier one that ran out of room."""
        first_room = self._usual_room
        completion = self._with_more_room(prompt, cut, stop)
        while not completion.is_final(self._max_tokens):
            completion = self._with_more_room(prompt, completion, stop)
        if completion.ending == "finished" and completion.room != first_room:
            self._usual_room = completion.room  # Later prompts are spared the same search.
        return completion

    def _with_more_room(
        self, prompt: Prompt, cut: Completion | None, stop: threading.Event
    ) -> Completion:
        """Ask with the next larger room, or with as much of it as the server allows."""
        room = self._usual_room
        if cut:
            room = min(max(room, _GROWTH * cut.room), self._max_tokens)
        try:
            return self._request(prompt, room, cut, stop)
        except TooLarge as error:
            refusal = error
        least = cut.room + 1 if cut else prompt.answer_tokens
        for smaller in _rooms_to_try(room, least, refusal.complaint):
            try:
                return _at_servers_limit(self._request(prompt, smaller, cut, stop))
            except TooLarge:
                continue
        if cut is None:
            raise refusal
        return _at_servers_limit(cut)

    def _request(
        self, prompt: Prompt, room: int, cut: Completion | None, stop: threading.Event
    ) -> Completion:
        """Send one request. The reply that was `cut` before it was paid for too."""
        if stop.is_set():
            raise UserError("the run was stopped.")
        completion = self._client.complete(prompt, room, stop)
        if cut is None:
            return completion
        return completion._replace(spent=total_usage([cut.usage, completion.usage]))


def _at_servers_limit(completion: Completion) -> Completion:
    return completion._replace(cut_by="server") if completion.cut_by else completion


def _rooms_to_try(refused: int, least: int, complaint: str) -> list[int]:
    """Return token limits below a refused one, the largest first: a refusal costs nothing.

    Each server words its limit in its own way, but it is a number in the complaint, or the
    difference of two: the context less the prompt. Even steps serve where it is neither.
    """
    named = [int(x) for x in re.findall(r"\b[0-9]{1,9}\b", complaint)[:_MOST_NUMBERS_READ]]
    rooms = {limit - used for limit in named for used in (0, *named)}
    step = refused
    while (step := int(step * _SHRINKAGE)) > least:
        rooms.add(step)
    return sorted((room for room in rooms if least <= room < refused), reverse=True)
