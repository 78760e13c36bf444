"""Speculative decoding by prompt lookup: propose a row's next tokens from its own text.

A reply often copies its question's digits, or loops. With few rows, a pass spends its time fetching
the weights, so verifying a few more tokens costs little. Only tokens that the model would have
generated anyway are accepted.
"""

from collections.abc import Sequence
from itertools import cycle, islice

from numbench.backends.generation.batch import MOST_SPECULATED
from numbench.backends.generation.stopping import Generation

_TOKENS_A_PASS = 96
_MATCHED = 3  # The length of the n-gram that is looked up.
_SEARCHED = 256


def speculate(generations: Sequence[Generation], reach: int) -> list[list[int]]:
    """Propose equally many tokens for each row, or none if under half of the rows have a match."""
    room = reach - max(map(len, generations), default=reach)
    count = min(_TOKENS_A_PASS // max(len(generations), 1) - 1, MOST_SPECULATED, room)
    repeats = [_repeated(generation) if count > 0 else [] for generation in generations]
    if 2 * sum(map(bool, repeats)) < len(generations):
        return [[] for _ in generations]
    pairs = zip(generations, repeats, strict=True)
    return [
        list(islice(cycle(repeat or generation.generated[-1:]), count))
        for generation, repeat in pairs
    ]


def _repeated(generation: Generation) -> list[int]:
    """Return the tokens that followed the previous occurrence of the row's last tokens."""
    tokens = (generation.prompt_ids[-_SEARCHED:] + generation.generated[-_SEARCHED:])[-_SEARCHED:]
    last = tokens[-_MATCHED:]
    for end in range(len(tokens) - 1, _MATCHED - 1, -1):
        if tokens[end - 1] == last[-1] and tokens[end - _MATCHED : end] == last:
            return tokens[end:]
    return []
