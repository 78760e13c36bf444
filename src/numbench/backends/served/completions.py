"""Read a chat server's response: its text, and whether that is whole, cut short or refused."""

import re
from typing import Any

from numbench.tasks.prompt import Ending, Reply

# Servers' names for why a reply ended. Any other, such as `abort` or `error`, is a failure.
_FINISH_REASONS: dict[Ending, tuple[str, ...]] = {
    "finished": ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "complete", "tool_calls"),
    "cut_short": ("length", "max_tokens", "model_length", "repetition"),
    "refused": ("content_filter", "refusal", "safety", "prohibited_content", "sensitive"),
}
_FILTERED = re.compile(
    r"content[ _-]?(filter|policy|management|moderation|exists risk)|ResponsibleAIPolicyViolation"
    r"|data_inspection_failed|(prompt|input) was flagged",
    re.IGNORECASE,
)


REFUSED = Reply("", "refused")


def ending_of(finish_reason: object, text: str) -> Ending | None:
    """How a reply ended, or None if it failed. Some servers give a text and no reason."""
    if not finish_reason:
        return "finished" if text else None
    reason = str(finish_reason).lower()
    return next((ending for ending, names in _FINISH_REASONS.items() if reason in names), None)


def text_of(content: Any) -> str | None:
    """A message's text, without the parts that are thinking. It is None if this is no message."""
    if isinstance(content, list) and all(isinstance(part, dict) for part in content):
        texts = [
            part.get("text") for part in content if part.get("type") in ("text", "output_text")
        ]
        return "".join(text for text in texts if isinstance(text, str))
    if content is None:
        return ""
    return content if isinstance(content, str) else None


def is_filtered(status: int, body: object) -> bool:
    """Whether an error says that a content filter refused this one prompt."""
    return status in (400, 403, 422, 451) and _FILTERED.search(str(body)) is not None
