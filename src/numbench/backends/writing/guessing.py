"""Guess a row's next tokens from its own text, so that one pass can write several.

A reply often copies its question's digits, or loops. With few rows, a pass spends its time fetching
the weights, and checking a few more tokens costs little. Only those that the model would have
written are kept.
"""

from collections.abc import Sequence
from itertools import cycle, islice

from numbench.backends.writing.batch import MOST_GUESSES
from numbench.backends.writing.draft import Draft

_TOKENS_A_PASS = 96
_MATCHED = 3  # The last tokens, which must have come before.
_SEARCHED = 256


def guess_ahead(drafts: Sequence[Draft], reach: int) -> list[list[int]]:
    """As many tokens for each draft, and none unless there is a guess for at least half of them."""
    room = reach - max(map(len, drafts), default=reach)
    count = min(_TOKENS_A_PASS // max(len(drafts), 1) - 1, MOST_GUESSES, room)
    repeats = [_repeated(draft) if count > 0 else [] for draft in drafts]
    if 2 * sum(map(bool, repeats)) < len(drafts):
        return [[] for _ in drafts]
    pairs = zip(drafts, repeats, strict=True)
    return [list(islice(cycle(repeat or draft.written[-1:]), count)) for draft, repeat in pairs]


def _repeated(draft: Draft) -> list[int]:
    """What followed the draft's last tokens when they last came, up to its end."""
    tokens = (draft.read[-_SEARCHED:] + draft.written[-_SEARCHED:])[-_SEARCHED:]
    last = tokens[-_MATCHED:]
    for end in range(len(tokens) - 1, _MATCHED - 1, -1):
        if tokens[end - 1] == last[-1] and tokens[end - _MATCHED : end] == last:
            return tokens[end:]
    return []
