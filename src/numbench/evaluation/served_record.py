"""What a run's record, and its user, are told of how a served model's replies were made."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from numbench.backends.served.completions import Completion
from numbench.io.errors import say


def served_details(completions: Sequence[Completion]) -> dict[str, Any]:
    """The replies of each snapshot, counted, and whether temperature 0 was refused, if known."""
    refusals = {completion.temperature_refused for completion in completions} - {None}
    return {
        "snapshots": dict(sorted(Counter(x.snapshot for x in completions if x.snapshot).items())),
        "temperature_refused": any(refusals) if refusals else None,
    }


def say_what_fell_short(title: str, completions: Sequence[Completion], max_tokens: int) -> None:
    """Tell of replies that a limit cut off, and of a server that answered with several models."""
    limits = Counter(completion.cut_by for completion in completions)
    if count := limits["max_tokens"]:
        say(
            f"{title}: {count:,} of {len(completions):,} replies were cut off at {max_tokens:,} "
            "tokens. Raise --max-tokens to let them finish; the others are kept."
        )
    if count := limits["server"]:
        say(f"{title}: {count:,} of {len(completions):,} replies ran into the server's own limit.")
    if len(snapshots := served_details(completions)["snapshots"]) > 1:
        say(f"warning: {title} was answered by several models: {', '.join(snapshots)}.")
