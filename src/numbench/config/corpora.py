"""How params.yaml and corpora.yaml describe a corpus."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from numbench.config.base import Settings, parse_settings, read_yaml

Content = Literal["passages", "labels", "questions"]
Split = Literal["grouped", "ordered", "given"]


class SourceFile(Settings):
    name: str = Field(pattern=r"^\w[\w.+-]*$")
    url: str
    sha256: list[str] = Field(default_factory=list)
    git_blob_sha1: str | None = None


class Source(Settings):
    reader: str
    credit: str
    licence: str
    files: list[SourceFile]


class HubData(Settings):
    id: str
    revision: str
    config: str | None = None
    text: str
    label: str | None = None


class CorpusOptions(Settings):
    note: str = ""  # Printed in every caption: say here if it is a sample or a stand-in.
    split: Split = "grouped"
    entities: Literal["decoded", "escaped"] | None = None
    positive: str | None = None

    def recorded(self) -> dict[str, Any]:
        """The settings that decide the rows, as they are stored with the results."""
        return self.model_dump(exclude_defaults=True, exclude={"note"})


class Corpus(CorpusOptions):
    sources: list[str] = Field(default_factory=list)
    hub: HubData | None = None
    content: Content = "passages"


class CorpusFile(CorpusOptions):
    path: str
    text: str | None = None
    label: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None


def read_sources(catalogue: Path) -> dict[str, Source]:
    return {
        name: parse_settings(Source, entry, name, catalogue)
        for name, entry in read_yaml(catalogue).items()
    }
