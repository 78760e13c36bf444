"""What a model that predicts is given, and what it gives back."""

from collections.abc import Sequence
from functools import cache
from typing import Any, ClassVar, Literal

# A label or a text, a score, or several of them.
Prediction = str | float | list[str | float]
Gives = Literal["label", "score", "text"]


class Fields(tuple[Any, ...]):
    """The values of one row. It unpacks as a tuple does, and takes a column's name as an index."""

    __slots__ = ()
    names: ClassVar[tuple[str, ...]] = ()
    text_at: ClassVar[tuple[int, ...]] = ()  # The columns whose numbers are rewritten.

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.names:
            raise KeyError(f"{key}, among the columns {', '.join(self.names)}")
        return super().__getitem__(self.names.index(key) if isinstance(key, str) else key)

    def keys(self) -> tuple[str, ...]:
        """Return the names, so that `dict(row)` works."""
        return self.names


Input = str | Fields


@cache
def fields_named(names: tuple[str, ...], texts: tuple[str, ...]) -> type[Fields]:
    """Return the type of the rows of one table, in which `texts` are the columns to rewrite."""
    members = {"names": names, "text_at": tuple(map(names.index, texts)), "__slots__": ()}
    return type("Fields", (Fields,), members)


def texts_of(row: Input) -> list[str]:
    return [row] if isinstance(row, str) else [row[at] for at in row.text_at]


def with_texts(row: Input, texts: Sequence[str]) -> Input:
    """Return a copy of a row with its texts replaced."""
    if isinstance(row, str):
        return texts[0]
    new = dict(zip(row.text_at, texts, strict=True))
    return type(row)(new.get(at, value) for at, value in enumerate(row))


def length_of(row: Input) -> int:
    return sum(map(len, texts_of(row)))


def as_shown(row: Input) -> str:
    """Return a row's texts for a reader. Several stand on a line each, after their names."""
    if len(texts := texts_of(row)) == 1:
        return texts[0]
    assert isinstance(row, Fields)
    return "\n".join(f"{row.names[at]}: {row[at]}" for at in row.text_at)
