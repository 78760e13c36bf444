"""Keep the answers of an unfinished run, and check that the model would still give them."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from numbench.io.cache import cache_folder
from numbench.io.files import digest_text

Answer = dict[str, Any]  # Anything that JSON gives back unchanged.
_SPOT_CHECKS = 5


class Journal:
    """The answers of an unfinished run, one on each line."""

    def __init__(self, made_by: object, questions: Sequence[object]) -> None:
        """`made_by` is all that is known to decide the answers besides the questions."""
        asked = [digest_text(question) for question in questions]
        self._file: Path = cache_folder("unfinished") / f"{digest_text(made_by, *asked)}.jsonl"

    def read(self) -> dict[int, Answer]:
        """The answers by their question's place. A line that was cut off is asked again."""
        answers: dict[int, Answer] = {}
        with suppress(FileNotFoundError):
            for line in self._file.read_bytes().splitlines():
                with suppress(json.JSONDecodeError):
                    answers.update([json.loads(line)])
        return answers

    def add(self, place: int, answer: Answer) -> None:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        with self._file.open("a", encoding="utf-8") as stream:
            stream.write("\n" + json.dumps([place, answer]))

    def remove(self) -> None:
        """Call this once the results are stored."""
        self._file.unlink(missing_ok=True)

    def spot_check(self, ask_again: Callable[[list[int]], dict[int, Answer]]) -> bool:
        """Ask a few stored questions again, and tell whether the same model is answering.

        If it is not, the journal starts anew with the answers just given. An answer that differs
        is asked once more: if it differs from itself too, it shows noise and not a change. The
        rest are trusted only if no answer has changed, and most of them came back.
        """
        stored = self.read()
        places = _places_to_check(stored)
        first = ask_again(places)
        differing = [place for place in places if first[place] != stored[place]]
        if 2 * len(differing) < len(places):
            second = ask_again(differing) if differing else {}
            if all(second[place] != first[place] for place in differing):
                return True
        self.remove()
        for place, answer in first.items():
            self.add(place, answer)
        return False


def _places_to_check(stored: dict[int, Answer]) -> list[int]:
    """Places from first to last. Those with distinct answers come first, since they tell most."""
    places = sorted(stored)
    distinct = sorted({json.dumps(stored[place]): place for place in reversed(places)}.values())
    return list(dict.fromkeys(_spread(distinct) + _spread(places)[::-1]))[:_SPOT_CHECKS]


def _spread(places: list[int]) -> list[int]:
    last = len(places) - 1
    return [places[last * step // (_SPOT_CHECKS - 1)] for step in range(_SPOT_CHECKS) if places]
