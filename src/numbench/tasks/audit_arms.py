"""The rewritten texts that an audit has classified."""

from collections.abc import Callable, Sequence
from functools import partial

from numbench.text import changes, delete_numbers, mask_numbers, mask_words, shuffle_numbers

SHUFFLES = 5
# An arm with several rewrites of each text is scored by their mean.
_EXPLAINING: dict[str, list[Callable[[str], str]]] = {
    "value": [partial(changes.nudge_values, step=1), partial(changes.nudge_values, step=-1)],
    "size": [changes.enlarge_values, changes.shrink_values],
    "format": [changes.reformat_values],
    "delete": [delete_numbers],
    "delete_words": [changes.delete_other_words],
    "mask": [mask_numbers],
    "words": [mask_words],
}


def shuffled_texts(texts: Sequence[str], count: int = SHUFFLES, seed: int = 0) -> list[list[str]]:
    """`count` deals of the texts' numbers. Equal texts stay equal, and add no cards to the deck."""
    distinct = list(dict.fromkeys(texts))
    deals = [
        dict(zip(distinct, shuffle_numbers(distinct, seed * count + deal), strict=True))
        for deal in range(count)
    ]
    return [[deal[text] for text in texts] for deal in deals]


def audit_arms(texts: Sequence[str], shuffles: int, seed: int) -> dict[str, list[list[str]]]:
    """Each arm's rewrites of all the texts. `shuffle` decides, and the others explain."""
    arms = {"shuffle": shuffled_texts(texts, shuffles, seed)}
    for name, rewrites in _EXPLAINING.items():
        rewritten = [{text: rewrite(text) for text in set(texts)} for rewrite in rewrites]
        arms[name] = [[of_text[text] for text in texts] for of_text in rewritten]
    return arms
