"""The entry of a model that was run elsewhere."""

from typing import Literal

from numbench.config.base import Name, Settings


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
