"""What a user has said of a file's form."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dialect:
    """What is left out is found from the file's content."""

    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    header: bool | None = None
