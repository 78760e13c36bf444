"""The name and the unit of the score that a model is validated by."""

from typing import NamedTuple


class ValidationMetric(NamedTuple):
    """A score on validation. Higher is better."""

    name: str
    unit: str = "%"

    @property
    def label(self) -> str:
        """Its name for an axis, such as `hit@1, %`."""
        return f"{self.name}, {self.unit}" if self.unit else self.name

    def in_words(self, score: float) -> str:
        """Give a score with its name and unit, such as `hit@1 16.71%`."""
        return f"{self.name} {score:.2f}{self.unit}" if self.unit else f"{self.name} {score:.4g}"
