"""Exact match and F1 as DROP's official evaluator gives them, quirks included."""

import re
import string
from collections.abc import Sequence

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(a|an|the)\b")


def drop_scores(prediction: str | Sequence[str], gold: str | Sequence[str]) -> tuple[float, float]:
    """Exact match and F1, each from 0 to 1. Either side is a string or a list of spans."""
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    predicted, expected = _normalised_spans(prediction), _normalised_spans(gold)
    exact = set(predicted) == set(expected) and len(predicted) == len(expected)
    if not predicted or not expected:
        return float(exact), float(exact)
    overlap = np.array([[_f1(guess, answer) for guess in predicted] for answer in expected])
    paired = overlap[linear_sum_assignment(overlap, maximize=True)]
    return float(exact), float(np.round(paired.sum() / max(overlap.shape), 2))


def best_drop_scores(prediction: str, answers: Sequence[Sequence[str]]) -> tuple[float, float]:
    """The best of each score over a question's validated answers."""
    exact, f1 = zip(*(drop_scores(prediction, answer) for answer in answers), strict=True)
    return max(exact), max(f1)


def _normalised_spans(answer: str | Sequence[str]) -> list[str]:
    spans = [answer] if isinstance(answer, str) else answer
    words = ([_normalised_word(word) for word in re.split("[ -]", span)] for span in spans)
    return [" ".join(filter(None, span)) for span in words]


def _normalised_word(word: str) -> str:
    word = word.lower()
    if not _is_number(word):
        word = word.translate(_NO_PUNCTUATION)
    if _is_number(word):
        word = str(float(word))
    return " ".join(_ARTICLE.sub(" ", word).split())


def _is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def _f1(prediction: str, gold: str) -> float:
    predicted, expected = set(prediction.split()), set(gold.split())
    numbers = set(filter(_is_number, expected))
    if numbers and not numbers & predicted:
        return 0.0
    shared = len(predicted & expected)
    precision = shared / len(predicted) if predicted else 1.0
    recall = shared / len(expected) if expected else 1.0
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0
