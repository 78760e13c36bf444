"""Put questions to a back end, with progress, and go on from where an earlier run stopped."""

import math
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import cache
from typing import Any

from tqdm import tqdm

from numbench.backends.protocol import Backend, Ranking
from numbench.evaluation.journal import Answer, Journal
from numbench.evaluation.loading import FoundModel
from numbench.io.errors import UserError, say
from numbench.io.predictions import RANKS, REPLY_FAULTS, pad_rankings, ranking_columns
from numbench.tasks.question import Question


def ask(
    model: FoundModel, questions: Sequence[Question], journal: Journal, title: str
) -> list[Answer]:
    """One answer for each question. The model is loaded only if there is something to ask."""
    load = cache(model.load)

    def answers_at(places: list[int]) -> Generator[tuple[int, Answer], None, None]:
        # If this were left open, a served model's waiting requests would still be sent, and paid.
        with closing(_rankings(load(), [questions[place] for place in places])) as rankings:
            for at, ranking in rankings:
                yield places[at], _kept_of(ranking)

    try:
        answers = journal.read()
        if answers and model.can_change and not journal.spot_check(lambda x: dict(answers_at(x))):
            say(
                f"{title}: starting again. Asked anew, the model does not give the answers of the "
                "unfinished run: it has changed, or its answers vary."
            )
            answers = journal.read()
        elif answers:
            say(
                f"{title}: going on after {len(answers):,} of {len(questions):,} answers, which "
                "are reused from an unfinished run."
            )
        if places := [place for place in range(len(questions)) if place not in answers]:
            load()  # Its messages come before the progress bar.
            shown = {"total": len(questions), "initial": len(answers), "delay": 3, "mininterval": 2}
            with closing(answers_at(places)) as model_answers:
                for place, answer in tqdm(model_answers, title, leave=False, **shown):  # type: ignore[call-overload]
                    answers[place] = answer
                    journal.add(place, answer)
    except _BrokenContract:
        journal.remove()  # Its answers may belong to other questions.
        raise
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


def _rankings(
    backend: Backend, questions: list[Question]
) -> Generator[tuple[int, Ranking], None, None]:
    """Each question's place and its ranking. A user's back end is held to its contract."""
    if in_any_order := getattr(backend, "rank_in_any_order", None):
        yield from in_any_order(questions)
        return
    name, count = f"{type(backend).__name__}.rank", 0
    rankings = backend.rank(questions)
    for ranking in [None] if rankings is None else rankings:
        if (count := count + 1) > len(questions):
            raise _BrokenContract(f"{name} gave more rankings than the {len(questions)} questions.")
        if not isinstance(ranking, Ranking) or not _are_numbers(ranking.values):
            raise _BrokenContract(
                f"{name} gave {repr(ranking)[:80]}. It must give a Ranking of finite numbers."
            )
        yield count - 1, ranking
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
        "faults": None if ranking.faults is None else list(ranking.faults),
    }
