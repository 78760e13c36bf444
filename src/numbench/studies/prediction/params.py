"""The section `prediction` of params.yaml. docs/reference/parameters.md explains each key."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from pydantic import Field

from numbench.config.base import Name, Settings
from numbench.config.evaluated import ModelEntry, OwnModelEntry
from numbench.config.training import Training
from numbench.studies.encoders.params import CorpusEntry, EncoderSection


class PredictionCorpusEntry(CorpusEntry):
    """A corpus in the prediction study. Unlike a method, it can override `train_on_validation`."""

    train_on_validation: bool | None = None


class MethodEntry(Training):
    """A method's options, and the training settings that it overrides."""

    options: dict[str, Any] = Field(default_factory=dict)


class OwnMethodEntry(MethodEntry):
    """A user's method, with the file or folder whose edits retrain it."""

    import_path: str = Field(alias="class", pattern=r"^[\w.]+:\w+$")
    code: str


class Further(Settings):
    """Methods that are run on some of the corpora only."""

    corpora: dict[Name, Settings] = Field(default_factory=dict)
    methods: dict[Name, MethodEntry] = Field(default_factory=dict)


class TrainedMethod(NamedTuple):
    """A method's entry, with its name and the key that it stands under."""

    key: str
    name: str
    entry: MethodEntry


class PredictionSection(EncoderSection):
    """The methods that are trained to predict a hidden numeral, and the models as they come."""

    corpora: dict[Name, PredictionCorpusEntry]  # type: ignore[assignment]
    methods: dict[Name, MethodEntry]
    further: Further = Further()
    own_methods: dict[Name, OwnMethodEntry]
    untuned: list[Literal["mwp"]]
    median_decoding: list[Name]
    baselines: list[Name]
    train_on_validation: bool
    models: dict[Name, ModelEntry] = Field(default_factory=dict)
    own_models: dict[Name, OwnModelEntry] = Field(default_factory=dict)
    probes: dict[Literal["numersense"], Settings] = Field(default_factory=dict)

    def evaluated(self) -> dict[str, ModelEntry | OwnModelEntry]:
        """Return the entry of each model that is evaluated as it comes, without training."""
        return {**self.models, **self.own_models}

    def trained(self, corpus: str | None = None) -> Iterator[TrainedMethod]:
        """Yield each method that is trained on a corpus, or on any."""
        has_further = corpus is None or corpus in self.further.corpora
        for key, entries in (
            ("methods", self.methods),
            ("further.methods", self.further.methods if has_further else {}),
            ("own_methods", self.own_methods),
        ):
            yield from (TrainedMethod(key, name, entry) for name, entry in entries.items())

    def methods_on(self, corpus: str | None = None) -> list[str]:
        """Name the methods that are run on a corpus, or on any."""
        return [*self.untuned, *(method.name for method in self.trained(corpus))]
