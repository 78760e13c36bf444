"""The section `decoders` of params.yaml. docs/reference/decoders.md explains each key."""

from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveInt

from numbench.config.base import Name, Settings
from numbench.config.training import Training, training_for

# A method is named `<loss>_<encoding>`, so a loss's name has no underscore.
LossName = Annotated[str, Field(pattern=r"^[a-z0-9]+$")]
ImportPath = Annotated[str, Field(pattern=r"^[\w.]+:\w+$")]

PLAIN_LOSS = "cel"
PLAIN_ENCODINGS = ("digits", "subwords")
_FROM_NOTHING = {"learning_rate": 1e-3, "batch_size": 64, "epochs": 1}
_WHOLE = {"learning_rate": 1e-4, "batch_size": 16, "epochs": 1}
_WITH_LORA = _WHOLE | {"learning_rate": 5e-4}


class DecoderModel(Settings):
    """A pretrained model by its `name`, or else one from nothing with this `config`."""

    name: str | None = Field(default=None, min_length=1)
    revision: str | None = None
    lora: dict[str, Any] | None = None
    config: dict[str, Any] = Field(default_factory=dict)


class Material(Settings):
    """What a task's models are trained on and tested on."""

    train: list[str] = Field(min_length=1)
    tests: list[str] = Field(default_factory=list)
    digits: int | None = Field(default=None, ge=1, le=50)
    test_digits: int | None = Field(default=None, ge=1, le=1000)
    padded: bool = False
    examples: int = Field(default=100_000, ge=1, le=5_000_000)
    validation: PositiveInt = 500
    limit: PositiveInt | None = None


class DecoderTask(Material):
    """A task of the study. What it leaves out is the section's."""

    model: DecoderModel | None = None
    training: Training = Training()
    seeds: list[NonNegativeInt] | None = Field(default=None, min_length=1)
    methods: list[Name] | None = Field(default=None, min_length=1)


class DecoderMethod(Settings):
    """The options of a loss and of an encoding. It has no training settings: all train alike."""

    method: Name | None = None  # Its `<loss>_<encoding>`, where its own name is another.
    rivals: list[Name] = Field(default_factory=list)  # Besides cross-entropy.
    loss: dict[str, Any] = Field(default_factory=dict)
    encoding: dict[str, Any] = Field(default_factory=dict)


class Decoders(Settings):
    """Each method is trained on each task."""

    model: DecoderModel = DecoderModel()
    training: Training = Training()
    tasks: dict[Name, DecoderTask] = Field(default_factory=dict)
    methods: dict[Name, DecoderMethod] = Field(default_factory=dict)
    losses: dict[LossName, ImportPath] = Field(default_factory=dict)
    encodings: dict[Name, ImportPath] = Field(default_factory=dict)
    files: dict[Name, str] = Field(default_factory=dict)  # The user's own, whose edits retrain.

    def methods_on(self, task: str) -> list[str]:
        return self.tasks[task].methods or list(self.methods)

    def model_of(self, task: str) -> DecoderModel:
        return self.tasks[task].model or self.model

    def material_of(self, task: str) -> Material:
        return Material(**self.tasks[task].model_dump(include=set(Material.model_fields)))

    def pair_of(self, method: str) -> tuple[str, str]:
        """Return the names of a method's loss and encoding."""
        loss, _, encoding = (self.methods[method].method or method).partition("_")
        return loss, encoding

    def plain_method(self, task: str, encodings: Iterable[str] = PLAIN_ENCODINGS) -> str | None:
        """Name a task's method that is cross-entropy on the first of these encodings with one."""
        own_names_first = sorted(self.methods_on(task), key=lambda x: bool(self.methods[x].method))
        for encoding in encodings:
            for method in own_names_first:
                if self.pair_of(method) == (PLAIN_LOSS, encoding):
                    return method
        return None

    def reference_of(self, task: str, method: str) -> str | None:
        """Name what a method is judged against: cross-entropy on its encoding, or on digits."""
        loss, encoding = self.pair_of(method)
        own = [] if loss == PLAIN_LOSS else [encoding]
        reference = self.plain_method(task, [*own, *PLAIN_ENCODINGS])
        return None if reference == method else reference

    def rivals_of(self, task: str, method: str) -> list[str]:
        """Name the further methods that a method is judged against on a task."""
        others = set(self.methods_on(task)) - {method, self.reference_of(task, method)}
        return [rival for rival in self.methods[method].rivals if rival in others]

    def parts_of(self, method: str) -> dict[str, Any]:
        """Return the class and the options of a method's loss, and of its encoding."""
        loss, encoding = self.pair_of(method)
        classes = {
            "loss": self.losses.get(loss, f"numbench.decoders.losses.{loss}:LOSS"),
            "encoding": self.encodings.get(
                encoding, f"numbench.decoders.encodings.{encoding}:ENCODING"
            ),
        }
        options = self.methods[method].model_dump()
        return {part: {"class": path, "options": options[part]} for part, path in classes.items()}

    def settings_of(self, task: str, method: str) -> dict[str, Any]:
        """Return all that decides a model, besides its examples and its seed."""
        model = self.model_of(task)
        usual = _FROM_NOTHING if not model.name else _WHOLE if model.lora is None else _WITH_LORA
        section, own = (
            level.training.model_dump(exclude_unset=True) for level in (self, self.tasks[task])
        )
        training = training_for({"training": usual, "corpora": {task: section}}, task, own)
        return {
            "model": model.model_dump(),
            "training": training.model_dump(),
            **self.parts_of(method),
        }
