"""Keep the answers of an unfinished run, and check that the model would still give them."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from numbench.io.cache import cache_folder

Kept = Any  # An answer in a form that JSON gives back unchanged.


class Journal:
    """The answers of an unfinished run, one on each line. One without a name keeps nothing."""

    def __init__(self, name: str | None) -> None:
        self._file = cache_folder("unfinished") / f"{name}.jsonl" if name else None

    def read(self) -> dict[int, Kept]:
        """Return the answers by their question's place. A line that was cut off is left out."""
        answers: dict[int, Kept] = {}
        with suppress(FileNotFoundError):
            for line in self._file.read_bytes().splitlines() if self._file else []:
                with suppress(json.JSONDecodeError):
                    answers.update([json.loads(line)])
        return answers

    @contextmanager
    def adding(self) -> Iterator[Callable[[int, Kept], object]]:
        """Give a function that writes an answer through at once, so that a kill loses none."""
        if self._file is None:
            yield lambda place, answer: None
            return
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("ab", buffering=0) as stream:
            yield lambda place, answer: stream.write(f"\n{json.dumps([place, answer])}".encode())

    def remove(self) -> None:
        if self._file:
            self._file.unlink(missing_ok=True)

    def spot_check(self, ask_again: Callable[[list[int]], dict[int, Kept]], count: int) -> bool:
        """Ask `count` stored questions again, and tell whether the same model is answering.

        If it is not, the journal starts anew with the answers just given. An answer that differs
        is asked once more: if it differs from itself too, it shows noise and not a change. The
        rest are trusted only if no answer has changed, and most of them came back.
        """
        stored = self.read()
        places = _places_to_check(stored, count)
        first = ask_again(places)
        differing = [place for place in places if first[place] != stored[place]]
        if 2 * len(differing) < len(places):
            second = ask_again(differing) if differing else {}
            if all(second[place] != first[place] for place in differing):
                return True
        self.remove()
        with self.adding() as add:
            for place, answer in first.items():
                add(place, answer)
        return False


def _places_to_check(stored: dict[int, Kept], count: int) -> list[int]:
    """Places from first to last. Those with distinct answers come first, since they tell most."""
    places = sorted(stored)
    distinct = sorted({json.dumps(stored[place]): place for place in reversed(places)}.values())
    return list(dict.fromkeys(_spread(distinct, count) + _spread(places, count)[::-1]))[:count]


def _spread(places: list[int], count: int) -> list[int]:
    last = len(places) - 1
    return [places[last * step // (count - 1)] for step in range(count) if places]
