"""The section `decoders` of params.yaml. docs/decoders.md explains each key."""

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


def split_method(method: str) -> tuple[str, str]:
    """Return the loss and the encoding of a method, which params.yaml names `<loss>_<encoding>`."""
    loss, _, encoding = method.partition("_")
    return loss, encoding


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

    def reference_of(self, task: str, method: str) -> str | None:
        """Name what a method is judged against: cross-entropy on its encoding, or on digits."""
        methods = self.methods_on(task)
        for encoding in (split_method(method)[1], *PLAIN_ENCODINGS):
            if (rival := f"{PLAIN_LOSS}_{encoding}") in methods and rival != method:
                return None if method == f"{PLAIN_LOSS}_{PLAIN_ENCODINGS[0]}" else rival
        return None

    def parts_of(self, method: str) -> dict[str, Any]:
        """Return the class and the options of a method's loss, and of its encoding."""
        loss, encoding = split_method(method)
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
