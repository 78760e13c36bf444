"""A model's stored replies as it wrote them, for the examples on a page."""

from collections.abc import Sequence
from pathlib import Path

from numbench.io.errors import UserError
from numbench.runs.replies import StoredReplies

_LONGEST = 600  # Characters.


def written_replies(cell: Path, keys: Sequence[str]) -> list[str]:
    """Return a model's replies to these tasks in order, or none if any are not on this machine."""
    try:
        stored = StoredReplies(cell)
        tasks = [stored.read(key) for key in keys]
    except UserError:  # It has not been asked these, or an earlier release asked it.
        return []
    written = [task for task in tasks if task and task.request == "generate"]
    if len(written) < len(keys):
        return []
    return [_end_of(reply.text.strip()) for task in written for reply in task.answers.values]


def _end_of(reply: str) -> str:
    """Shorten a reply from its start, since its answer comes last."""
    return reply if len(reply) <= _LONGEST else f"…{reply[-_LONGEST:]}"
