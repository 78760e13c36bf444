"""Exact match and F1 as DROP's official evaluator gives them, quirks included.

The scores of answers to questions are stored with the predictions, which hold no text.
"""

import re
import string
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from numbench.text import mask_numbers

if TYPE_CHECKING:
    import pyarrow as pa

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(a|an|the)\b")


def drop_scores(prediction: str | Sequence[str], gold: str | Sequence[str]) -> tuple[float, float]:
    """Return exact match and F1, each from 0 to 1. Each side is a string or a list of spans."""
    from scipy.optimize import linear_sum_assignment

    predicted, expected = _normalised_spans(prediction), _normalised_spans(gold)
    exact = set(predicted) == set(expected) and len(predicted) == len(expected)
    if not predicted or not expected:
        return float(exact), float(exact)
    overlap = np.array([[_f1(guess, answer) for guess in predicted] for answer in expected])
    paired = overlap[linear_sum_assignment(overlap, maximize=True)]
    return float(exact), float(np.round(paired.sum() / max(overlap.shape), 2))


def best_drop_scores(prediction: str, answers: Sequence[Sequence[str]]) -> tuple[float, float]:
    """Return the best of each score over a question's validated answers."""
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


def score_answers(texts: Sequence[str], examples: "pa.Table") -> dict[str, list[float]]:
    """Return DROP's scores of each answer, as written and with its numbers masked.

    The latter, `em_masked` and `f1_masked`, are the paper's: there `23-yard` equals `47-yard`.
    """
    scores: dict[str, list[float]] = {"em": [], "f1": [], "em_masked": [], "f1_masked": []}
    for text, answers in zip(texts, examples["answers"].to_pylist(), strict=True):
        rewritten_answers = [[mask_numbers(span) for span in answer] for answer in answers]
        as_written = best_drop_scores(text, answers)
        rewritten = best_drop_scores(mask_numbers(text), rewritten_answers)
        for column, score in zip(scores.values(), (*as_written, *rewritten), strict=True):
            column.append(score)
    return scores


def score_spans(
    starts: Sequence[int], ends: Sequence[int], examples: "pa.Table"
) -> dict[str, list[float]]:
    """Return DROP's scores of answers that are given as offsets into the original passage."""
    spans = zip(examples["original"].to_pylist(), starts, ends, strict=True)
    return score_answers([text[start:end] for text, start, end in spans], examples)
