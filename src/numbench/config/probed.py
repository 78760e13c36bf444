"""A model that is probed: an entry of params.yaml, or the flags of `probe`."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from numbench.config.base import Settings
from numbench.config.evaluated import DEFAULT_MAX_TOKENS, ModelEntry
from numbench.io.errors import UserError
from numbench.io.importing import is_import_path


class ProbedModel(Settings):
    """A model on the Hub or in a folder. The keys mean what they do for one that is evaluated."""

    model: str = Field(min_length=1)
    revision: str | None = None
    precision: Literal["auto", "float32", "bfloat16"] | None = None
    style: Literal["plain", "chat"] | None = None
    shots: int = Field(default=5, ge=0, le=100)
    max_tokens: PositiveInt = DEFAULT_MAX_TOKENS
    threads: PositiveInt | None = None

    def as_model(self) -> ModelEntry:
        return ModelEntry(**self.model_dump(exclude_unset=True))

    def require_local(self) -> None:
        """Refuse a name that stands for a server, or for a user's own code."""
        if "://" in self.model:
            raise refusal_of_served()
        if is_import_path(self.model) or Path(self.model).is_file():
            raise UserError(
                f"{self.model} cannot be probed: only a transformers model has layers to read. "
                "Name one on the Hub, or its folder."
            )


def refusal_of_served() -> UserError:
    return UserError(
        "a served model cannot be probed, since a server shows neither tokens nor hidden states. "
        "Name its weights, on the Hub or in a folder. Or see where it fails, by length, carries "
        "and separators: `numbench eval MODEL --url URL --on skills --on skills/separators`."
    )
