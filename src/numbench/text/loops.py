"""Noticing that a reply has got stuck, so that nobody waits for the rest of it."""

import re

from numbench.text.thinking import without_thinking

_STEP = 50
_SPANS = (150, 600)  # Characters, in which one piece comes three times or more.
_ONE_NUMBER = re.compile("[0-9,.]+")


def until_stuck(reply: str) -> str | None:
    """The answer up to where it only repeats itself or is endless digits, or None if it does not.

    What follows that place has no say, so a reply that is stopped there is read as the whole is.
    """
    answer = without_thinking(reply)
    for end in range(_SPANS[0], len(answer) + 1, _STEP):
        for span in _SPANS:
            last = answer[end - span : end] if span <= end else ""
            if last.find(last[: span * 2 // 3], 1) > 0 or _ONE_NUMBER.fullmatch(last):
                return answer[:end]
    return None
