"""Classify a failed request, and decide whether and when to retry it."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

_FILTERED = re.compile(
    r"content[ _-]?(filter|policy|management|moderation|exists risk)|ResponsibleAIPolicyViolation"
    r"|data_inspection_failed|(prompt|input) was flagged",
    re.IGNORECASE,
)
_OUT_OF_TOKENS = re.compile("could not finish the message|output limit was reached", re.IGNORECASE)
_ABOUT_LENGTH = re.compile("tokens|context", re.IGNORECASE)
_RATE_LIMIT_WAITS = (4, 8, 16, 32, 60)  # Seconds. Most limits are of requests a minute.
_OUTAGE_WAITS = (0.5, 1, 2, 4, 8)
_BAD_GATEWAY = 502


class Fault(Exception):
    """A request got no reply, perhaps for a passing reason. The message follows "the server"."""

    status = 0

    def __init__(self, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self._named_wait = _retry_after(headers or {})

    @property
    def may_pass(self) -> bool:
        return True

    def seconds_to_wait(self, earlier_waits: int) -> float:
        """Return the wait that the server asked for, or else one that grows with each try."""
        if self._named_wait > 0:
            return self._named_wait
        waits = _RATE_LIMIT_WAITS if self.status == 429 else _OUTAGE_WAITS
        return waits[min(earlier_waits, len(waits) - 1)]


class ErrorResponse(Fault):
    """An error that the server sent, with a status of its own or inside a 200."""

    def __init__(self, status: int, error: Any, headers: Mapping[str, str]) -> None:
        details = error if isinstance(error, dict) else {}
        super().__init__(str(details.get("message", error)), headers)
        self._whole, self._code = str(error), str(details.get("code"))
        self.location = headers.get("location")
        if status == 200:  # OpenRouter has sent its status before the model fails.
            status = int(self._code) if re.fullmatch("[45][0-9]{2}", self._code) else _BAD_GATEWAY
        self.status = status

    @property
    def may_pass(self) -> bool:
        is_passing = self.status in (408, 409, 429) or self.status >= 500
        return is_passing and not (self.is_out_of_credit or self.is_too_large)

    @property
    def is_filtered(self) -> bool:
        """Whether a content filter refused this one prompt."""
        return self.status in (400, 403, 422, 451) and bool(_FILTERED.search(self._whole))

    @property
    def is_out_of_tokens(self) -> bool:
        """Whether the model used up its room, which OpenAI can report as an error."""
        return self.status == 400 and bool(_OUT_OF_TOKENS.search(self._whole))

    @property
    def is_too_large(self) -> bool:
        """Whether the server may take the same prompt with less room for its reply."""
        if self.status == 429:  # It alone is over the limit of tokens a minute.
            return "request too large" in self._whole.lower()
        return self.status in (400, 413, 416, 422) and bool(_ABOUT_LENGTH.search(self._whole))

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or self._code == "insufficient_quota"


def _retry_after(headers: Mapping[str, str]) -> float:
    """Return the seconds that a response asks us to wait, or 0."""
    with suppress(ValueError):
        return float(headers.get("retry-after-ms", "")) / 1000
    with suppress(ValueError):
        return float(headers.get("retry-after", ""))
    with suppress(ValueError):
        return parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time()
    return 0
