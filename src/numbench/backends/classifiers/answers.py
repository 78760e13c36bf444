"""Call a function that labels or scores texts in batches, and normalise what it returns."""

import math
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence, Set
from typing import Any

from numbench.io.errors import UserError
from numbench.tasks.inputs import Input, Prediction, length_of
from numbench.tasks.labels import name_of

Classify = Callable[[list[Any]], Iterable[Any]]
_KEYS = ("label", "answer", "generated_text", "score")  # A record's answer is the first found.


def classify_in_batches(
    classify: Classify, rows: Sequence[Input], batch_size: int
) -> Generator[tuple[int, Prediction], None, None]:
    """Yield each row's index and its prediction. Rows of similar length are batched together."""
    order = sorted(range(len(rows)), key=lambda place: length_of(rows[place]))
    for start in range(0, len(rows), batch_size):
        places = order[start : start + batch_size]
        answers = _read_answers(classify([rows[place] for place in places]), len(places))
        yield from zip(places, answers, strict=True)


def _read_answers(given: Any, count: int) -> list[Prediction]:
    """Return one prediction for each of `count` texts, from whatever container the model gave."""
    if hasattr(given, "toarray"):  # A sparse matrix of labels.
        given = given.toarray()
    if hasattr(given, "columns") and len(given) == count:
        given = given.to_numpy()
    if isinstance(given, Mapping) and count == 1 and given.keys() & {*_KEYS, "labels"}:
        given = [given]  # A pipeline gives one record alone.
    # Iterating over these would give keys, column names, or answers in no order.
    if isinstance(given, Mapping | Set) or hasattr(given, "columns"):
        raise UserError(
            f"the classifier returned a {type(given).__name__}. It must return a list, with an "
            "answer for each text."
        )
    answers = [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
    if len(answers) != count:
        raise UserError(
            f"the classifier gave {len(answers)} answers to {count} texts. It must take a "
            "list of texts, and return an answer for each."
        )
    return list(map(as_prediction, answers))


def as_prediction(answer: Any) -> Prediction:
    """Return a plain prediction from an array, a row of one, or a pipeline's record."""
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, Set):
        answer = sorted(answer, key=str)
    if isinstance(answer, Mapping) and {"labels", "scores"} <= answer.keys():
        return _single(answer["labels"][0])
    if not isinstance(answer, list | tuple):
        return _single(answer)
    if answer and all(isinstance(x, Mapping) and {"label", "score"} <= x.keys() for x in answer):
        return _single(max(answer, key=lambda record: record["score"]))
    return _single(answer[0]) if len(answer) == 1 else list(map(_single, answer))


def _single(answer: Any) -> str | float:
    if isinstance(answer, Mapping):
        answer = next((answer[key] for key in _KEYS if key in answer), answer)
    answer = answer.item() if getattr(answer, "shape", None) == () else answer
    return answer if isinstance(answer, float) and math.isfinite(answer) else name_of(answer)
