"""How params.yaml and corpora.yaml describe a corpus."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from numbench.config.base import Settings, parse_settings, read_yaml

Content = Literal["passages", "labels", "questions"]
Split = Literal["grouped", "ordered", "given", "clustered"]


class SourceFile(Settings):
    """A file to download. It must have one of the `sha256` sums, or else git's hash."""

    name: str = Field(pattern=r"^\w[\w.+-]*$")
    url: str | Annotated[list[str], Field(min_length=1)]  # Several are tried in turn.
    sha256: list[str] = Field(default_factory=list)
    git_blob_sha1: str | None = None

    @property
    def urls(self) -> list[str]:
        return [self.url] if isinstance(self.url, str) else self.url


class Source(Settings):
    """An entry of corpora.yaml: published files, and the reader that parses them."""

    reader: str
    credit: str
    licence: str
    files: list[SourceFile]


class HubData(Settings):
    """A data set on the Hugging Face Hub, and the columns to take from it."""

    id: str
    revision: str
    config: str | None = None
    text: str
    label: str | None = None
    locale: str | None = None


class CorpusOptions(Settings):
    """What can be set for any corpus, published or a user's."""

    note: str = ""  # Printed in every caption.
    # What follows its name in the tables. By default, those of these words that the note has.
    marks: list[Literal["stand-in", "sample"]] | None = None
    split: Split = "grouped"
    entities: Literal["decoded", "escaped"] | None = None
    positive: str | None = None

    def recorded(self) -> dict[str, Any]:
        """Return the settings that decide the rows, as they are stored with the results."""
        given = self.model_dump(exclude_defaults=True, exclude={"note", "marks", "split"})
        # In a stored record, no split means `grouped`, whatever this kind of corpus defaults to.
        return given if self.split == "grouped" else {"split": self.split} | given


class Corpus(CorpusOptions):
    """An entry under `corpora`: sources from corpora.yaml, or a data set on the Hub."""

    sources: list[str] = Field(default_factory=list)
    hub: HubData | None = None
    content: Content = "passages"


class CorpusFile(CorpusOptions):
    """An entry under `files`. What it leaves out is found from the file's content."""

    path: str
    split: Split = "clustered"
    text: str | None = None
    label: str | None = None
    group: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: bool | None = None
    locale: str | None = None


def read_sources(catalogue: Path) -> dict[str, Source]:
    """Read the entries of corpora.yaml, by name."""
    return {
        name: parse_settings(Source, entry, name, catalogue)
        for name, entry in read_yaml(catalogue).items()
    }
