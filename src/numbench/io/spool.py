"""A list that lies in a temporary file, so that a large corpus need not fit in memory."""

import os
import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")
_BLOCK = 256  # Items that are stored, and read back, together.
_KEPT_IN_MEMORY = 2**24  # Bytes.


class Spool(Generic[T]):
    """An append-only list that spills to a temporary file, and can be read many times."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self._last: list[T] = []
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        if len(self._last) == _BLOCK:
            self._starts.append(self._file.seek(0, os.SEEK_END))
            pickle.dump(self._last, self._file)
            self._last = []
        self._last.append(item)

    def __len__(self) -> int:
        return _BLOCK * len(self._starts) + len(self._last)

    def __iter__(self) -> Iterator[T]:
        for block in self.blocks():
            yield from block

    def __getitem__(self, index: int) -> T:
        block, within = divmod(range(len(self))[index], _BLOCK)
        return self._block(block)[within]

    def blocks(self) -> Iterator[list[T]]:
        """Yield the items in lists of a few hundred."""
        return map(self._block, range(len(self._starts) + 1))

    def _block(self, number: int) -> list[T]:
        if number == len(self._starts):
            return self._last
        self._file.seek(self._starts[number])
        return pickle.load(self._file)
