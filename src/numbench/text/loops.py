"""Noticing that a reply has got stuck, so that nobody waits or pays for the rest of it.

Working repeats itself too, as `1 + 1 + ... = 60` and the steps of a long division do. So each limit
lies well past what a model that is going to answer writes.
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
    """The reply up to where it got stuck, in its thinking or its answer, or None if it is not.

    What follows that place has no say, so a reply that is stopped there is read as the whole is.
    One that has found its own way out of a loop is not stuck.
    """
    end = len(reply) - len(reply) % _STEP
    if not _is_stuck_at(reply, end):
        return None
    # A search by halves, since a served reply can go on for 100,000 characters more.
    steps = bisect_left(range(0, end, _STEP), True, key=partial(_is_stuck_at, reply))
    return reply[: steps * _STEP]


def _is_stuck_at(reply: str, end: int) -> bool:
    """Thinking is stuck only if its numbers repeat too, since it may work through many cases."""
    text = reply[:end]
    return _repeats_itself(text) or _changes_only_numbers(without_thinking(text))


def _repeats_itself(text: str) -> bool:
    return (
        _NUMBER.fullmatch(_last(text, _LONGEST_NUMBER)) is not None
        or _period(_last(text, _LOOP)) > 0
        or any(_goes_in_circles(_last(text, span)) for span in _CIRCLES)
    )


def _changes_only_numbers(text: str) -> bool:
    """Whether a text ends by counting on in one step, or by rambling among a few."""
    wording = _wording(_last(text, _COUNTING))
    period = _period(wording)
    if period and _wording(text).endswith(wording[-period:] * _COUNTED_STEPS):
        return True
    return _goes_in_circles(_wording(_last(text, _RAMBLING)))


def _last(text: str, characters: int) -> str:
    """So many characters from the end of a text, or none if it has fewer."""
    return text[-characters:] if len(text) >= characters else ""


def _wording(text: str) -> str:
    return _NUMBER.sub("0", text)


def _period(text: str) -> int:
    """The length of the piece that a text repeats three times or more from end to end, or 0."""
    period = text.find(text[: len(text) * 2 // 3], 1)
    return period if period > 0 and text[period:] == text[:-period] else 0


def _goes_in_circles(text: str) -> bool:
    """Whether a text keeps coming back to the same phrases, in any order."""
    phrases = [text[start : start + _PHRASE] for start in range(len(text) - _PHRASE)]
    return 4 * len(set(phrases)) < len(phrases)
