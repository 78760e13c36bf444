"""Edits to a text, with a map of offsets between the old text and the new."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Span = tuple[int, int]


class Edit(NamedTuple):
    """A replacement for text[start:end].

    `is_token` marks a placeholder such as `<NUM>`, which the tokenizer must keep as one token.
    """

    start: int
    end: int
    replacement: str
    is_token: bool = False


class Rewritten(NamedTuple):
    """An edited text, and the places of its edits."""

    text: str
    old: list[Span]  # Each edit's span in the original text.
    new: list[Span]  # Each edit's span in `text`, with any added spaces.
    tokens: list[Span]  # The placeholders. A `<NUM>` that the original already had is plain text.


def rewrite(text: str, edits: Iterable[Edit]) -> Rewritten:
    """Apply ordered, disjoint edits. A token gets a space on each side where it would touch."""
    pieces: list[str] = []
    old, new, tokens = [], [], []
    done = length = 0
    for start, end, replacement, is_token in edits:
        before = " " if is_token and text[start - 1 : start].strip() else ""
        after = " " if is_token and text[end : end + 1].strip() else ""
        pieces += [text[done:start], before + replacement + after]
        begin = length + start - done
        done, length = end, begin + len(pieces[-1])
        old.append((start, end))
        new.append((begin, length))
        if is_token:
            tokens.append((begin + len(before), length - len(after)))
    return Rewritten("".join([*pieces, text[done:]]), old, new, tokens)


def map_span(span: Span, source: Sequence[Span], target: Sequence[Span]) -> Span:
    """Map a span across a rewrite, in either direction. It widens to cover an edit that it cuts."""

    def shift(offset: int, edits_before: int) -> int:
        if not edits_before:
            return offset
        return offset + target[edits_before - 1][1] - source[edits_before - 1][1]

    start, end = span
    first = bisect_right(source, start, key=lambda edit: edit[1])
    last = bisect_left(source, end, key=lambda edit: edit[0])
    cuts_first = first < len(source) and source[first][0] <= start
    cuts_last = last > 0 and source[last - 1][1] >= end
    return (
        target[first][0] if cuts_first else shift(start, first),
        target[last - 1][1] if cuts_last else shift(end, last),
    )
