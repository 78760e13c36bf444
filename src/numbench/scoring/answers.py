"""Scores of answers to questions. They are stored with the predictions, which hold no text."""

from collections.abc import Sequence

import pyarrow as pa

from numbench.scoring.drop import best_drop_scores
from numbench.text import mask_numbers


def score_answers(texts: Sequence[str], examples: pa.Table) -> dict[str, list[float]]:
    """DROP's scores of each answer, as written and with its numbers rewritten.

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
    starts: Sequence[int], ends: Sequence[int], examples: pa.Table
) -> dict[str, list[float]]:
    """The same for answers that are given by their place in the original passage."""
    spans = zip(examples["original"].to_pylist(), starts, ends, strict=True)
    return score_answers([text[start:end] for text, start, end in spans], examples)
