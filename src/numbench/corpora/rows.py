"""The row of a corpus that every reader yields, and the record of one that was dropped."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from tqdm import tqdm

T = TypeVar("T")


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
    passage: str = ""  # A dropped question's passage, which still counts as part of the corpus.


def duplicate_key(text: str) -> str:
    """Return a key that is equal for texts that differ only in case and spacing."""
    return " ".join(text.lower().split())


def with_progress(rows: Iterable[T], doing: str, total: int | None = None) -> Iterable[T]:
    """Show a progress bar named `doing`, if going through the rows takes more than a moment."""
    return tqdm(rows, doing, total, unit=" rows", delay=3, mininterval=2, leave=False)
