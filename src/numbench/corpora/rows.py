"""What a reader yields: a row of a corpus, or the reason why there is none."""

from typing import NamedTuple


class Row(NamedTuple):
    """A passage, a labelled text, or a question with its passage."""

    text: str
    label: str | None = None
    group: str | None = None  # Rows that must share a split, where the source says.
    split: str | None = None
    question: str | None = None
    answers: list[list[str]] | None = None  # Each a list of spans; the first is trained on.
    answer_start: int | None = None


class Dropped(NamedTuple):
    """A record that cannot be used. It is counted under its reason."""

    reason: str
    passage: str = ""  # Of a question. It is still a passage of the corpus.


def duplicate_key(text: str) -> str:
    """A text in a form for comparing: case and spacing do not tell duplicates apart."""
    return " ".join(text.lower().split())
