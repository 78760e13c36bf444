"""A window round a hidden numeral that needs no tokenizer, so every model can be given the same."""

import re
from bisect import bisect_left, bisect_right

from numbench.text.numerals import NUMERAL

# A numeral, a word, or a run of punctuation. Tokenizers split at least as finely, so a window of
# so many words holds an encoder's window of as many tokens. Text without spaces is still cut.
_WORD = re.compile(
    rf"""{NUMERAL.pattern}
    | [^\W0-9_]{{1,30}} (?:'[^\W0-9_]{{1,3}})?
    | (?: (?!\.[0-9]) [^\w\s] | _ ){{1,30}} | \S""",
    re.VERBOSE,
)


class Windows:
    """The windows of one text, which is split into words once."""

    def __init__(self, text: str, size: int) -> None:
        self._text, self._size = text, size
        spans = [match.span() for match in _WORD.finditer(text)]
        self._starts, self._ends = [start for start, _ in spans], [end for _, end in spans]

    def around(self, start: int, end: int) -> tuple[str, str]:
        """The text before and after text[start:end]."""
        first, last = self.reach(start, end)
        return self._text[first:start], self._text[end:last]

    def reach(self, start: int, end: int) -> tuple[int, int]:
        """Where the window of a span begins and ends. A short side leaves the other more."""
        earlier, next_word = bisect_right(self._ends, start), bisect_left(self._starts, end)
        later, room = len(self._starts) - next_word, self._size - 1
        left = min(earlier, max(self._size // 2, room - later))
        right = min(later, room - left)
        first = self._starts[earlier - left] if left < earlier else 0
        last = self._ends[next_word + right - 1] if right < later else len(self._text)
        return first, last
