"""A gap that a model is asked to rank numerals for, and its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Question:
    """Which number stands between `before` and `after`? Nothing here tells the answer."""

    before: str
    after: str
    # The words that may fill the gap, with their values. Empty where any numeral may.
    choices: Mapping[str, float] = field(default_factory=dict)
    # The commonest answers of the training split, for a model that has to propose candidates.
    common: tuple[float, ...] = ()


@dataclass(frozen=True)
class Ranking:
    """The values that a model gives for one question, the likeliest first. There may be none."""

    values: Sequence[float]
    probabilities: Sequence[float] | None = None
    is_every_candidate: bool = False  # Internal: whether `values` are all that were proposed.
