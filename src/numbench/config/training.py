"""The parameters of a fine-tuning run."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from numbench.config.base import Settings, parse_settings


class Training(Settings):
    """How one model is fine-tuned. docs/reference/parameters.md explains each key."""

    learning_rate: PositiveFloat = 5e-5
    learning_rates: list[PositiveFloat] = Field(default_factory=list)
    epochs: PositiveInt = 3
    batch_size: PositiveInt = 32
    window: int = Field(default=512, ge=16)
    schedule: Literal["linear", "constant"] = "linear"
    warmup: float = Field(default=0.06, ge=0, lt=1)
    max_grad_norm: PositiveFloat = 1.0
    masks_per_pass: PositiveInt = 1
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: PositiveInt | None = None


class EncoderSettings(Settings):
    """A pretrained encoder's name on the Hub, or its folder."""

    model: str
    revision: str | None = None


def training_for(study: Mapping[str, Any], corpus: str, entry: Mapping[str, Any]) -> Training:
    """Merge the study's settings, the corpus's, and a method's or arm's `entry`. The last wins."""
    merged: dict[str, Any] = {}
    for level in (study["training"], study["corpora"][corpus], entry):
        if "learning_rate" in level:  # It overrides a search too.
            merged.pop("learning_rates", None)
        merged |= level
    known = {key: value for key, value in merged.items() if key in Training.model_fields}
    return parse_settings(Training, known, "training")
