"""A model that is evaluated as it comes: an entry of params.yaml, or the flags of `eval`."""

from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, NonNegativeInt, PositiveInt

from numbench.config.base import Settings
from numbench.config.request import RequestFields
from numbench.config.training import Training
from numbench.io.errors import UserError

# These decide how fast the answers come, and not what they are.
_OF_SPEED = {"batch_size", "concurrency", "retries", "key_variable", "threads"}
# These are stored only if they are set, so that results without them keep their settings.
STORED_IF_SET = ("system", "request")
DEFAULT_MAX_TOKENS = 32_768  # Of a reply with its thinking. One that is stuck ends long before.


class Asking(Settings):
    """How a model is asked. docs/reference/any-model.md explains each key."""

    limit: PositiveInt | None = None
    left_only: bool = False
    batch_size: PositiveInt = 16
    precision: Literal["auto", "float32", "bfloat16"] | None = None
    guess: Literal["ranked", "written"] | None = None  # At a hidden numeral.
    shots: int = Field(default=5, ge=0, le=100)
    style: Literal["plain", "chat"] | None = None
    prompt: str | None = Field(default=None, min_length=1)  # The file of a template.
    system: str | None = Field(default=None, min_length=1)  # The file of a system prompt.
    tolerance: float = Field(default=0, ge=0, lt=1)
    threads: PositiveInt | None = None

    @property
    def wants_writing(self) -> bool:
        """Whether it asks for written answers, or else says how a question is put in writing."""
        if self.guess:
            return self.guess == "written"
        is_set = {"shots", "request"} & self.model_fields_set
        return bool(self.style or self.prompt_files or is_set)

    @property
    def prompt_files(self) -> list[str]:
        """The user's files whose text goes into the prompts."""
        return list(filter(None, [self.prompt, self.system]))

    @property
    def generation_batch_size(self) -> int:
        """How many answers are written at once. They share a prompt, so more fit by default."""
        return self.batch_size if "batch_size" in self.model_fields_set else 64

    def within(self, training: Training) -> Training:
        """Take a corpus's settings, with the model's own precision and threads if it has any."""
        own = self.model_dump(include={"precision", "threads"}, exclude_none=True)
        return training.model_copy(update=own)


class ModelEntry(Asking):
    """A model on the Hub or, with `url`, behind a server."""

    model: str = Field(min_length=1)
    revision: str | None = None
    url: str | None = None
    max_tokens: PositiveInt = DEFAULT_MAX_TOKENS
    request: RequestFields = Field(default_factory=dict)
    concurrency: PositiveInt = 4
    retries: NonNegativeInt = 5
    key_variable: str | None = Field(default=None, pattern=r"^\w+$")

    def as_model(self) -> Self:
        return self


class OwnModelEntry(Asking):
    """A model's folder or, with `class`, the file or folder that holds a back end."""

    path: str
    import_path: str | None = Field(default=None, alias="class", pattern=r"^[\w.]+:\w+$")

    def as_model(self) -> ModelEntry:
        asking = self.model_dump(include=set(Asking.model_fields), exclude_unset=True)
        return ModelEntry(model=self.import_path or self.path, **asking)


def evaluation_settings(entry: ModelEntry | OwnModelEntry, training: Training) -> dict[str, Any]:
    """Return the settings that decide a model's answers, as they are stored with them."""
    of_corpus = entry.within(training).model_dump(include={"window", "precision"})
    unset = [key for key in STORED_IF_SET if not getattr(entry, key, None)]
    return entry.model_dump(by_alias=True, exclude={*_OF_SPEED, *unset, "more_tasks"}) | of_corpus


def check_server(entry: ModelEntry, key: str) -> None:
    """Refuse a URL that is none, or that could hold a key: it is stored with the results."""
    if entry.url is None:
        return
    try:
        parts = urlsplit(entry.url)
        is_url = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_url = False
    if not (is_url and entry.url.isprintable() and " " not in entry.url):
        raise UserError(f"{key} must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise UserError(
            f"{key} is stored with the results, so it can have no password or query. "
            "Put the key in a variable, and name that with --key-variable or in NUMBENCH_KEYS."
        )
