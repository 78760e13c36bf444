"""What the sections of these studies in params.yaml have in common."""

from typing import Any

from pydantic import Field, NonNegativeInt, PositiveInt

from numbench.config.base import Name, Settings
from numbench.config.training import Training


class Sample(Settings):
    """How much of each split is used: at most so many examples, or else all of them."""

    train: PositiveInt | None = None
    validation: PositiveInt | None = None
    test: PositiveInt | None = None
    spread: bool = False  # Numerals from every passage, in place of whole passages.
    audit: PositiveInt | None = None  # Of the test texts, for a classifier's audit.

    def sizes(self) -> dict[str, int | None]:
        return {"train": self.train, "validation": self.validation, "test": self.test}

    def recorded(self) -> dict[str, Any]:
        """Return it as it is stored with the results: the sizes alone, unless it is spread."""
        return {**self.sizes(), "spread": True} if self.spread else self.sizes()


class CorpusEntry(Training):
    """A corpus in a study: its sample, its seeds, and the training settings that it overrides."""

    sample: Sample = Sample()
    seeds: list[NonNegativeInt] | None = Field(default=None, min_length=1)


class EncodingEntry(Settings):
    """An encoding in a study. It has no training settings, so that all are trained alike."""

    options: dict[str, Any] = Field(default_factory=dict)


class EncoderSection(Settings):
    """The encoders of a study, the corpora that they are trained on, and how."""

    encoders: list[Name]
    training: Training
    corpora: dict[Name, CorpusEntry]
    encodings: dict[Name, EncodingEntry] = Field(default_factory=dict)
