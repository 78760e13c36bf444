"""Asking a function that labels texts, in batches of like length."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence, Set
from typing import Any

from numbench.io.errors import UserError
from numbench.tasks.labels import name_of

Classify = Callable[[list[str]], Iterable[Any]]


def classify_in_batches(
    classify: Classify, texts: Sequence[str], batch_size: int
) -> Generator[tuple[int, str], None, None]:
    """Yield each text's place and its label."""
    order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
    for start in range(0, len(texts), batch_size):
        places = order[start : start + batch_size]
        labels = _read_answers(classify([texts[place] for place in places]), len(places))
        yield from zip(places, labels, strict=True)


def _read_answers(given: Any, count: int) -> list[str]:
    """The labels in what a classifier returned for so many texts."""
    # Going through these gives keys, the names of columns, or answers in no order.
    if isinstance(given, Mapping | Set) or hasattr(given, "columns"):
        raise UserError(
            f"the classifier returned a {type(given).__name__}. It must return a list, with a "
            "label for each text."
        )
    answers = [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
    if len(answers) != count:
        raise UserError(
            f"the classifier gave {len(answers)} answers to {count} texts. It must take a "
            "list of texts, and return a label for each."
        )
    return [name_of(_label_in(answer)) for answer in answers]


def _label_in(answer: Any) -> Any:
    """Take a label out of a row of one, or out of a record such as transformers' pipelines give."""
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, list | tuple):
        if len(answer) != 1:
            raise UserError(
                f"the classifier gave {repr(answer)[:80]} for one text. Several labels or scores "
                "cannot be audited: return the one label that your product acts on."
            )
        answer = answer[0]
    return answer.get("label", answer) if isinstance(answer, Mapping) else answer
