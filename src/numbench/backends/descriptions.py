"""The settings that a model is trained with, and the JSON that describes an encoder's folder."""

from pathlib import Path
from typing import Any, NotRequired, TypedDict

from numbench.io.files import read_json

ENCODER_FILE = "encoder.json"

# A method, loss or encoding: its import path, as `package.module:Class`, and the user's options.
PlugIn = TypedDict("PlugIn", {"class": str, "options": dict[str, Any]})
_OptionalPlugIn = TypedDict(
    "_OptionalPlugIn", {"class": str, "options": dict[str, Any]}, total=False
)


class Vocabulary(TypedDict):
    """The values that a model can predict for a masked numeral, and statistics of its training."""

    values: list[float]
    largest: float
    mean_log: float


class JobSettings(_OptionalPlugIn, total=False):
    """The settings of one model, from params.yaml and from its stage's inputs.

    Each kind of model has the keys that apply to it. `class` and `options` name a method.
    """

    training: dict[str, Any]  # The fields of `Training`.
    encoding: PlugIn
    task: str  # An encoder's: `numerals`, `labels` or `questions`.

    # An encoder that predicts numerals.
    train_on_validation: bool
    vocabulary: Vocabulary

    # A classifier or a span reader.
    token: str  # The placeholder for a number.

    # A decoder.
    model: dict[str, Any]  # The fields of `DecoderModel`.
    loss: PlugIn


class ModelDescription(JobSettings, total=False):
    """A trained encoder's numbench.json: its settings, and what it took from its examples."""

    format_version: int
    labels: list[str]
    percentiles: list[float]  # Of the training numerals, for an encoding.
    word_scale: float  # The standard deviation of the pretrained word vectors, for an encoding.


class Identity(TypedDict):
    """The name and revision that tell a model's weights from any others."""

    model: str
    revision: str
    base: NotRequired[str]  # An adapter's base model, if that lies elsewhere.


class EncoderDescription(Identity):
    """A fetched encoder's encoder.json: what it is, and what it was found to support."""

    packs: bool  # Whether the packed forward pass gives its outputs.
    has_word_head: bool
    positions: int
    mask_id: int
    unknown_id: int
    continues_words: NotRequired[bool]  # Version 0.1 did not write it.
    numerals: list[tuple[int, float]]  # The id and value of each token that is a whole numeral.


def is_fetched_encoder(folder: Path) -> bool:
    return (folder / ENCODER_FILE).is_file()


def read_encoder_description(folder: Path) -> EncoderDescription:
    return read_json(folder / ENCODER_FILE)
