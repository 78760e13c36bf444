"""Put questions to a back end, with progress, and go on from where an earlier run stopped."""

import json
import math
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tqdm import tqdm

from numbench.backends.protocol import Backend, Ranking
from numbench.io.cache import cache_folder
from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.predictions import RANKS, REPLY_FAULTS, pad_rankings, ranking_columns
from numbench.tasks.question import Question

Answer = dict[str, Any]  # What is kept of a ranking.


class Journal:
    """The answers of an unfinished run, one on each line."""

    def __init__(self, made_by: object, questions: Sequence[Question]) -> None:
        """`made_by` is all that decides the answers besides the questions."""
        asked = [digest_text(question) for question in questions]
        self._file: Path = cache_folder("unfinished") / f"{digest_text(made_by, *asked)}.jsonl"

    def read(self) -> dict[int, Answer]:
        """The answers by their question's place. A line that was cut off is asked again."""
        answers: dict[int, Answer] = {}
        for line in self._file.read_bytes().splitlines() if self._file.is_file() else []:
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


def ask(
    load: Callable[[], Backend], questions: Sequence[Question], journal: Journal, title: str
) -> list[Answer]:
    """One answer for each question. The model is loaded only if there is something to ask."""
    answers = journal.read()
    if answers:
        say(f"{title}: going on after {len(answers):,} of {len(questions):,} answers.")
    if places := [place for place in range(len(questions)) if place not in answers]:
        rankings = _checked(load(), [questions[place] for place in places])
        shown = {"total": len(questions), "initial": len(answers), "delay": 3, "mininterval": 2}
        try:
            for at, ranking in enumerate(tqdm(rankings, title, leave=False, **shown)):  # type: ignore[call-overload]
                answers[places[at]] = _kept_of(ranking)
                journal.add(places[at], answers[places[at]])
        except _BrokenContract:
            journal.remove()  # Its answers may belong to other questions.
            raise
        finally:
            rankings.close()  # Or a served model's waiting requests would still be sent, and paid.
    return [answers[place] for place in range(len(questions))]


def answer_columns(answers: list[Answer], gold: Sequence[float]) -> dict[str, Any]:
    """The columns of stored predictions."""
    columns: dict[str, Any] = {
        **ranking_columns(pad_rankings([answer["values"] for answer in answers]))
    }
    if all(answer["is_every_candidate"] for answer in answers):
        pairs = zip(gold, answers, strict=True)
        columns["proposed"] = [value in answer["values"] for value, answer in pairs]
    if all(answer["faults"] is not None for answer in answers):
        for fault in REPLY_FAULTS:
            columns[fault] = [fault in answer["faults"] for answer in answers]
    return columns


class _BrokenContract(UserError):
    """A user's back end gave something else than one ranking for each question."""


def _checked(backend: Backend, questions: list[Question]) -> Generator[Ranking, None, None]:
    name, count = f"{type(backend).__name__}.rank", 0
    rankings = backend.rank(questions)
    for ranking in [None] if rankings is None else rankings:
        if (count := count + 1) > len(questions):
            raise _BrokenContract(f"{name} gave more rankings than the {len(questions)} questions.")
        if not isinstance(ranking, Ranking) or not _are_numbers(ranking.values):
            raise _BrokenContract(
                f"{name} gave {repr(ranking)[:80]}. It must give a Ranking of finite numbers."
            )
        yield ranking
    if count < len(questions):
        raise _BrokenContract(f"{name} gave {count} rankings for {len(questions)} questions.")


def _are_numbers(values: Any) -> bool:
    try:
        return len(values) >= 0 and all(map(math.isfinite, values))
    except TypeError:
        return False


def _kept_of(ranking: Ranking) -> Answer:
    values = list(dict.fromkeys(map(float, ranking.values)))
    return {
        "values": values if ranking.is_every_candidate else values[:RANKS],
        "is_every_candidate": ranking.is_every_candidate,
        "faults": ranking.faults,
    }
