"""All that numbench needs of a model in order to evaluate it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from numbench.tasks.question import Question


@dataclass(frozen=True)
class Ranking:
    """The values that a model gives for one question, the likeliest first. There may be none."""

    values: Sequence[float]
    probabilities: Sequence[float] | None = None
    # Internal: whether `values` are all the candidates that were proposed, and a reply's faults.
    is_every_candidate: bool = False
    faults: Sequence[str] | None = None


@runtime_checkable
class Backend(Protocol):
    """A model of any kind."""

    def rank(self, questions: Sequence[Question]) -> Iterable[Ranking]:
        """One ranking for each question, in order. Those yielded before a stop are not lost."""
