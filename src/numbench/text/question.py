"""A gap in a text: the question that a model is asked, its ranking, and the window round it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from numbench.text.numerals import NUMERAL


@dataclass(frozen=True)
class Question:
    """A gap between `before` and `after` for a model to fill. It does not hold the answer."""

    before: str
    after: str
    # The words that may fill the gap, with their values. Empty where any numeral may.
    choices: Mapping[str, float] = field(default_factory=dict)
    # The commonest answers of the training split, for a model that has to propose candidates.
    common: tuple[float, ...] = ()


@dataclass(frozen=True)
class Ranking:
    """The values that a model gives for one question, the likeliest first. There may be none."""

    values: Sequence[float]
    probabilities: Sequence[float] | None = None
    is_every_candidate: bool = False  # Internal: whether `values` are all that were proposed.


# A numeral, a word, or a run of punctuation. Tokenizers split at least as finely, so a window of
# so many words holds an encoder's window of as many tokens. Text without spaces is still cut.
_WORD = re.compile(
    rf"""{NUMERAL.pattern}
    | [^\W0-9_]{{1,30}} (?:'[^\W0-9_]{{1,3}})?
    | (?: (?!\.[0-9]) [^\w\s] | _ ){{1,30}} | \S""",
    re.VERBOSE,
)


class Windows:
    """Cuts windows of `size` words from one text, which is split into words only once.

    Words need no tokenizer, so every model can be given the same window.
    """

    def __init__(self, text: str, size: int) -> None:
        self._text, self._size = text, size
        spans = [match.span() for match in _WORD.finditer(text)]
        self._starts, self._ends = [start for start, _ in spans], [end for _, end in spans]

    def around(self, start: int, end: int) -> tuple[str, str]:
        """Return the window's text before and after text[start:end]."""
        first, last = self.reach(start, end)
        return self._text[first:start], self._text[end:last]

    def reach(self, start: int, end: int) -> tuple[int, int]:
        """Return the start and end of a span's window. A short side leaves the other more room."""
        earlier, next_word = bisect_right(self._ends, start), bisect_left(self._starts, end)
        later, room = len(self._starts) - next_word, self._size - 1
        left = min(earlier, max(self._size // 2, room - later))
        right = min(later, room - left)
        first = self._starts[earlier - left] if left < earlier else 0
        last = self._ends[next_word + right - 1] if right < later else len(self._text)
        return first, last
