"""The part of params.yaml that all studies share. Each study adds a section of its own to it."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt

from numbench.config.base import Name, Settings
from numbench.config.corpora import Corpus, CorpusFile
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError, suggest
from numbench.io.experiments import link_from_workspace
from numbench.io.paths import PARAMS


class OwnEncodingEntry(Settings):
    """A user's encoding, with the file or folder whose edits retrain its models."""

    import_path: str = Field(alias="class", pattern=r"^[\w.]+:\w+$")
    code: str


class Outside(Settings):
    """A file of answers to the test examples that `numbench export` wrote."""

    study: Literal["prediction", "masking"]
    corpus: Name
    path: str
    arm: Name = "num"  # The masking study's text that was exported.
    cell: Name | None = None  # Its row's name, if not the entry's.
    decimal: Literal["point", "comma"] | None = None
    allow_missing: bool = False  # Examples without an answer count as wrong.
    partial: bool = False  # They are left out.


class Params(Settings):
    """The top level of params.yaml. `studies.registry` adds the sections, and reads it."""

    root: str
    title: str = ""  # Of the report. By default, what the workspace runs.
    seeds: list[NonNegativeInt] = Field(min_length=1)
    encoders: dict[Name, EncoderSettings]
    encoder_folders: dict[Name, str]
    corpora: dict[Name, Corpus]
    files: dict[Name, CorpusFile]
    outside: dict[Name, Outside]
    own_encodings: dict[Name, OwnEncodingEntry] = Field(default_factory=dict)

    @property
    def corpus_names(self) -> list[str]:
        """The names of the published corpora, and of the user's files."""
        return [*self.corpora, *self.files]

    @property
    def encoder_names(self) -> list[str]:
        """The aliases of the encoders on the Hub, and of those in folders."""
        return [*self.encoders, *self.encoder_folders]


def require_known(key: str, names: Collection[str], valid: Collection[str]) -> None:
    """Refuse a name under `key` that is not `valid`, or that stands twice."""
    require_distinct(key, names)
    for name in names:
        if name not in valid:
            raise UserError(f"{PARAMS}: {key}: '{name}' is not known. {suggest(name, valid)}")


def require_distinct(key: str, names: Iterable[object]) -> None:
    """Refuse a name that stands twice under `key`."""
    seen = set()
    for name in names:
        if name in seen:
            raise UserError(f"{PARAMS}: {key}: {name!r} stands twice. Rename or remove one.")
        seen.add(name)


def require_existing(paths: dict[str, str]) -> None:
    """Refuse a user's file or folder that is missing. Each is given under its key."""
    for key, path in paths.items():
        link_from_workspace(Path(path))
        if not Path(path).exists():
            raise UserError(
                f"{PARAMS}: {key}: {path} does not exist. Paths start from the workspace."
            )
