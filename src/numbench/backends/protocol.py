"""The class that a user writes to have a model of their own rank numerals."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from numbench.text.question import Question, Ranking


@runtime_checkable
class Backend(Protocol):
    """A model that ranks numerals for a gap. It can have `generate` or `predict` as well."""

    def rank(self, questions: Sequence[Question]) -> Iterable[Ranking]:
        """One ranking for each question, in order. Those yielded before a stop are not lost."""
