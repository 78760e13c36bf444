"""Detect a reply that is stuck in a loop, so that nobody waits or pays for the rest of it.

Honest working repeats itself too, as `1 + 1 + ... = 60` and the steps of a long division do. So
each limit lies well past what a model that is going to answer writes.
"""

import re
from bisect import bisect_left
from functools import partial

from numbench.text.thinking import without_thinking

_STEP = 50  # Characters between the places at which a reply can be found stuck.
_NUMBER = re.compile("[0-9,.]+")
_LONGEST_NUMBER = 300  # Characters.
_LOOP = 1000  # Characters, in which one piece comes three times or more.
_CIRCLES = (4000, 8000, 16000)  # Characters, in which each phrase comes four times on average.
_PHRASE = 40  # Characters.
_COUNTING, _COUNTED_STEPS = 3000, 120  # Characters and steps that differ only in their numbers.
_RAMBLING = 8000  # Characters that go in circles but for their numbers.


def until_stuck(reply: str) -> str | None:
    """Return the reply up to where it got stuck, or None if it is not stuck at its end.

    Text after that point is ignored, so a reply that is stopped there is graded as the whole reply
    would be. A reply that found its own way out of a loop is not stuck.
    """
    end = len(reply) - len(reply) % _STEP
    if not _is_stuck_at(reply, end):
        return None
    # A search by halves, since a served reply can go on for 100,000 characters more.
    steps = bisect_left(range(0, end, _STEP), True, key=partial(_is_stuck_at, reply))
    return reply[: steps * _STEP]


def _is_stuck_at(reply: str, end: int) -> bool:
    """Return whether reply[:end] ends in a loop.

    Thinking counts as a loop only if its numbers repeat too, since it may work through many cases.
    """
    text = reply[:end]
    return _repeats_itself(text) or _changes_only_numbers(without_thinking(text))


def _repeats_itself(text: str) -> bool:
    return (
        _NUMBER.fullmatch(_last(text, _LONGEST_NUMBER)) is not None
        or _period(_last(text, _LOOP)) > 0
        or any(_goes_in_circles(_last(text, span)) for span in _CIRCLES)
    )


def _changes_only_numbers(text: str) -> bool:
    """Return whether a text ends by repeating one phrase, or a few, with only new numbers."""
    wording = _without_numbers(_last(text, _COUNTING))
    period = _period(wording)
    if period and _without_numbers(text).endswith(wording[-period:] * _COUNTED_STEPS):
        return True
    return _goes_in_circles(_without_numbers(_last(text, _RAMBLING)))


def _last(text: str, characters: int) -> str:
    """Return the last `characters` of a text, or an empty string if it is shorter."""
    return text[-characters:] if len(text) >= characters else ""


def _without_numbers(text: str) -> str:
    return _NUMBER.sub("0", text)


def _period(text: str) -> int:
    """Return the length of the piece that a whole text repeats three times or more, or 0."""
    period = text.find(text[: len(text) * 2 // 3], 1)
    return period if period > 0 and text[period:] == text[:-period] else 0


def _goes_in_circles(text: str) -> bool:
    """Return whether a text keeps coming back to the same phrases, in any order."""
    phrases = [text[start : start + _PHRASE] for start in range(len(text) - _PHRASE)]
    return 4 * len(set(phrases)) < len(phrases)
