"""Read a chat server's response: its text, and whether that is whole, cut short or refused."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from numbench.io.usage import Usage
from numbench.tasks.prompt import Ending, Reply
from numbench.text.loops import until_stuck

# Servers' names for why a reply ended. Any other, such as `abort` or `error`, is a failure.
_AT_MAX_TOKENS = {"length", "max_tokens"}
_AT_SERVERS_LIMIT = {"model_length", "model_context_window_exceeded"}
_FINISH_REASONS: dict[Ending, set[str]] = {
    "finished": {"stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete", "tool_calls"},
    "cut_short": {*_AT_MAX_TOKENS, *_AT_SERVERS_LIMIT, "repetition"},
    "refused": {
        *("content_filter", "content_filtered", "refusal", "sensitive", "guardrail_intervened"),
        *("safety", "recitation", "prohibited_content", "blocklist", "spii", "language"),
        *("function_call_filter", "malformed_function_call"),
    },
}

Limit = Literal["max_tokens", "server"]


class Completion(NamedTuple):
    """A served model's reply, and how it was made."""

    text: str
    ending: Ending
    room: int  # The most tokens that its request allowed.
    cut_by: Limit | None = None  # What stopped it, if it was neither finished nor stuck.
    snapshot: str | None = None  # The server's own name for the model that answered.
    temperature_refused: bool | None = None  # None where that was not recorded.
    # The fields of a `Usage`, summed over the requests that it took. JSON gives back a list.
    spent: Sequence[Any] = ()

    @property
    def usage(self) -> Usage:
        return Usage(*self.spent)

    @property
    def reply(self) -> Reply:
        return Reply(self.text, self.ending, self.usage)

    def is_final(self, max_tokens: int) -> bool:
        """Return whether a run with this `max_tokens` would end up with the same reply."""
        return self.room == max_tokens if self.cut_by == "max_tokens" else self.room <= max_tokens


def first_choice(body: dict[str, Any]) -> dict[str, Any]:
    """Return a response's first choice, which is empty if there is none."""
    choices = body.get("choices")
    has_one = isinstance(choices, list) and choices and isinstance(choices[0], dict)
    return body["choices"][0] if has_one else {}


def read_choice(choice: dict[str, Any], room: int) -> Completion | None:
    """Return the completion in a response's choice, or None if the server did not finish it."""
    message = choice.get("message")
    if not isinstance(message, dict):  # Gemini sends none if a filter or thinking left no text.
        message = {}
    content = message.get("content")
    text = content if isinstance(content, str) else _text_of_parts(content, "text", "output_text")
    # A detail can follow the reason, as in `content_filter: RECITATION`.
    reason = str(choice.get("finish_reason") or "").partition(":")[0].strip().lower()
    if not reason and text:  # Some servers give none.
        reason = "stop"
    ending = next((ending for ending, names in _FINISH_REASONS.items() if reason in names), None)
    if ending is None:
        return None
    if ending == "refused" or message.get("refusal"):
        return Completion("", "refused", room)
    if reason in _AT_SERVERS_LIMIT:
        return Completion(text, ending, room, "server")
    if reason in _AT_MAX_TOKENS and not _is_stuck(_thinking_of(message), text):
        return Completion(text, ending, room, "max_tokens")
    return Completion(text, ending, room)


def read_usage(body: dict[str, Any]) -> Usage:
    """Return the tokens that a response says it took.

    OpenAI counts thinking among the `completion_tokens`, and some others only in the total.
    """
    usage = body.get("usage")
    given, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    thinking = _count(usage, "completion_tokens_details", "reasoning_tokens")
    if given is None or written is None:
        return Usage(given, written, thinking)
    unlisted = max((_count(usage, "total_tokens") or 0) - given - written, 0)
    return Usage(given, written + unlisted, unlisted or thinking)


def _count(found: Any, *keys: str) -> int | None:
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found if type(found) is int and found >= 0 else None


def _is_stuck(thinking: str, text: str) -> bool:
    return until_stuck(text or f"<think>{thinking}") is not None


def _thinking_of(message: dict[str, Any]) -> str:
    """Return the thinking that a server has taken out of a message's text."""
    thinking = message.get("reasoning_content") or message.get("reasoning")
    if isinstance(thinking, str):
        return thinking
    return _text_of_parts(message.get("content"), "reasoning", "thinking")


def _text_of_parts(content: Any, *kinds: str) -> str:
    """Join the parts of these kinds, where a message's content is a list of parts."""
    parts = [x for x in content if isinstance(x, dict)] if isinstance(content, list) else []
    texts = [x.get("text") or x.get("thinking") for x in parts if x.get("type") in kinds]
    return "".join(x if isinstance(x, str) else _text_of_parts(x, "text") for x in texts)
