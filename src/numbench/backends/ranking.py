"""From the scores of spellings to a ranking of values."""

from collections.abc import Mapping

import numpy as np
from scipy.special import softmax

from numbench.text.question import Ranking


def ranking_of(candidates: Mapping[str, float], scores: np.ndarray, is_open: bool) -> Ranking:
    """Rank values by the log probabilities of their spellings, the lower value first on a tie.

    Spellings of an open answer add up. Of two words with one value, the likelier counts.
    """
    combine = np.logaddexp if is_open else max
    by_value: dict[float, float] = {}
    for value, score in zip(candidates.values(), scores, strict=True):
        by_value[value] = combine(by_value.get(value, -np.inf), score)
    values = sorted(by_value, key=lambda value: (-by_value[value], value))
    probabilities = softmax([by_value[value] for value in values]).tolist() if values else []
    return Ranking(values, probabilities, is_every_candidate=is_open)
