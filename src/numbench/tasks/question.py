"""What any model is asked: the text on either side of a hidden number."""

from collections.abc import Mapping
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
