"""Choose the text, label, split and group columns of a user's table."""

from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import Any

from numbench.corpora.files.sheet import Sheet, as_list, as_text, column_key
from numbench.corpora.splits import SPLITS, split_named
from numbench.io.errors import UserError

TEXT_NAMES = set(
    "text texts message body sentence passage content tweet review comment sms email document "
    "paragraph description headline".split()
)
LABEL_NAMES = {"label", "labels", "class", "category", "target", "sentiment"}
NO_COLUMN = "none"
_ROWS_SAMPLED = 2000
_MOST_CLASSES = 50


class ColumnChooser:
    """Chooses a table's columns by name, or else by their values, which it surveys once."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._keys = [column_key(name) for name in sheet.columns]
        self._words: list[list[int]] = [[] for _ in self._keys]  # Of its first filled cells.
        self._values: dict[int, Counter[str]] = {at: Counter() for at in range(len(self._keys))}
        for _, cells in sheet.records:
            for at, cell in enumerate(islice(cells, len(self._keys))):
                self._survey(at, cell)

    def text(self, wanted: str | None, label: str | None) -> int:
        """Return the index of the `wanted` column, or else of the one that looks like text."""
        if wanted is not None:
            return self._sheet.require(wanted)
        free = [at for at, name in enumerate(self._sheet.columns) if name != label]
        free = [at for at in free if self._keys[at] not in ("split", "group", "folder")] or free
        words = {at: sum(self._words[at]) / max(len(self._words[at]), 1) for at in free}
        longest = max(words.values(), default=0)
        wordy = [at for at in free if words[at] >= max(2, longest / 3)]
        named = [at for at in free if self._keys[at] in TEXT_NAMES]
        exactly_named = [at for at in named if self._keys[at] == "text"]
        tokens = [at for at in wordy if self._keys[at] == "tokens"]
        likely = [at for at in named if at in wordy] or tokens or wordy
        choices = exactly_named or likely or named or free
        if len(choices) != 1:
            raise self._ambiguous("text", choices)
        return choices[0]

    def has_words(self, at: int) -> bool:
        """Return whether a column's cells have two words or more, on average."""
        return sum(self._words[at]) >= 2 * max(len(self._words[at]), 1)

    def label(self, wanted: str | None, taken: Collection[int | None]) -> int | None:
        """Return the index of the `wanted` column, or else of one that looks like labels."""
        if wanted is not None:
            return self._wanted(wanted)
        free = [at for at in range(len(self._keys)) if at not in taken]
        named = [at for at in free if self._keys[at] in LABEL_NAMES]
        exactly_named = [at for at in named if self._keys[at] == "label"]
        choices = exactly_named or named or list(filter(self._has_classes, free))
        if len(choices) > 1:
            raise self._ambiguous("label", choices, f", or to {NO_COLUMN} for no labels")
        return choices[0] if choices else None

    def group(self, wanted: str | None, label: str | None) -> int | None:
        """Return the index of the `wanted` column, or else of `group` unless it is the label."""
        return self._wanted(wanted) if wanted is not None else self._named("group", label)

    def split(self, label: str | None) -> int | None:
        """Return the index of the column named `split`, or of one holding only split names."""
        alike = (
            at
            for at, values in self._values.items()
            if len(values) > 1 and all(split_named(value) in SPLITS for value in values)
            if self._keys[at] not in (*LABEL_NAMES, column_key(label or ""))
        )
        named = self._named("split", label)
        return next(alike, None) if named is None else named

    def _named(self, name: str, label: str | None) -> int | None:
        return None if column_key(label or "") == name else self._sheet.find(name)

    def _wanted(self, name: str) -> int | None:
        is_refusal = name == NO_COLUMN and self._sheet.find(name) is None
        return None if is_refusal else self._sheet.require(name)

    def _survey(self, at: int, cell: Any) -> None:
        if at not in self._values and len(self._words[at]) == _ROWS_SAMPLED:
            return
        listed = as_list(cell)
        if not (text := as_text(cell) if listed is None else " ".join(map(as_text, listed))):
            return
        if len(self._words[at]) < _ROWS_SAMPLED:
            has_words = any(map(str.isalpha, text))
            self._words[at].append(len(text.split(maxsplit=50)) if has_words else 0)
        if at in self._values and text.strip():
            self._values[at][text.strip()] += 1
            if len(self._values[at]) > _MOST_CLASSES or len(listed or []) > 2:
                del self._values[at]

    def _has_classes(self, at: int) -> bool:
        values = self._values.get(at, Counter())
        is_filled = 2 * values.total() > len(self._sheet.records)
        return is_filled and 2 <= len(values) <= values.total() * 2 / 3

    def _ambiguous(self, role: str, choices: list[int], other_choice: str = "") -> UserError:
        names = self._sheet.columns
        return UserError(
            f"{self._sheet.name}: the {role} could be in {' or '.join(names[x] for x in choices)}. "
            f"Its columns are {', '.join(names)}. "
            f"Set --{role} (`{role}` in params.yaml) to one of them{other_choice}."
        )
