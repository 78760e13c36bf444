"""What a reply cost in tokens and seconds, and the totals of a task."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypedDict, cast


class KnownUsage(TypedDict, total=False):
    """The known fields of a `Usage`, as a transcript or a provenance holds them."""

    input_tokens: int
    output_tokens: int
    thinking_tokens: int
    seconds: float


class Usage(NamedTuple):
    """The tokens and seconds of one request, or of several. What is not known is None."""

    input_tokens: int | None = None
    output_tokens: int | None = None  # Thinking included.
    thinking_tokens: int | None = None
    seconds: float | None = None

    def known(self) -> KnownUsage:
        fields = self._asdict().items()
        return cast(KnownUsage, {name: round(x, 4) for name, x in fields if x is not None})


def usage_in(record: Mapping[str, Any]) -> Usage:
    """Take the usage out of a transcript's row, or out of a task's result."""
    return Usage._make(map(record.get, Usage._fields))


def total_usage(usages: Iterable[Usage]) -> Usage:
    """Add usages up. A total is unknown if any part is, since it would be too low."""
    return Usage(*(None if None in parts else sum(parts) for parts in zip(*usages, strict=True)))
