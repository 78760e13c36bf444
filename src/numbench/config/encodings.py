"""How params.yaml names the encodings that a study compares with its default."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from numbench.config.base import Settings


class EncodingEntry(Settings):
    """An encoding in a study. It has no training settings, so that all are trained alike."""

    options: dict[str, Any] = Field(default_factory=dict)


class OwnEncodingEntry(Settings):
    """A user's encoding, with the file or folder whose edits retrain its models."""

    import_path: str = Field(alias="class", pattern=r"^[\w.]+:\w+$")
    code: str


def encoding_settings(params: Mapping[str, Any], study: str, name: str) -> dict[str, Any]:
    """The class and options of an encoding, from the content of params.yaml."""
    own = params.get("own_encodings", {}).get(name)
    return {
        "class": own["class"] if own else f"numbench.encodings.{name}:ENCODING",
        "options": params[study]["encodings"][name].get("options", {}),
    }


def with_encoding(name: str, encoding: str) -> str:
    """The name of a cell or a model with an encoding. The default, "", adds nothing."""
    return f"{name}_{encoding}" if encoding else name
