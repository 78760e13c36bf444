"""A round of questions to a model: how they are asked, and how answers are kept and compared."""

from collections.abc import Generator, Sequence
from contextlib import closing
from typing import Any, ClassVar

from numbench.backends.model import Model, Server
from numbench.backends.served.completions import Completion
from numbench.evaluation.journal import Journal, Kept
from numbench.io.predictions import RANKS
from numbench.tasks.prompt import Reply, as_kept
from numbench.tasks.task import Request
from numbench.text.numerals import find_numerals
from numbench.text.question import Ranking
from numbench.text.thinking import without_thinking


class Round:
    """Questions of one request, with the journal of their answers."""

    request: ClassVar[Request]
    spot_checks: ClassVar[int] = 5  # How many kept answers are asked again before they are reused.

    def __init__(self, model: Model, questions: Sequence[Any], journal: Journal) -> None:
        self.model, self.questions, self.journal = model, questions, journal

    def reusable(self) -> dict[int, Kept]:
        """The answers in the journal that this run would get too, if the model is the same."""
        return self.journal.read()

    def answers_at(self, places: list[int]) -> Generator[tuple[int, Kept], None, None]:
        """Ask the questions at some places, and yield each place with its answer."""
        # If this were left open, a served model's waiting requests would be sent, and paid.
        with closing(self._ask(places)) as answers:
            for at, answer in answers:
                yield places[at], self._as_kept(answer)

    def answer_of(self, kept: Kept) -> Any:
        """Turn a kept answer back into what a task grades."""
        return kept

    def wording_of(self, kept: Kept) -> Any:
        """What a model that does not vary gives in just the same way each time."""
        return kept

    def gist_of(self, kept: Kept) -> Any:
        """What two answers share if they say the same in other words."""
        return kept

    def snapshot_of(self, kept: Kept) -> str | None:
        """The server's own name for the model that gave an answer."""
        return None

    def _ask(self, places: list[int]) -> Generator[tuple[int, Any], None, None]:
        return self.model.answers[self.request]([self.questions[place] for place in places])

    def _as_kept(self, answer: Any) -> Kept:
        return answer


class PredictionRound(Round):
    """Texts to label or score."""

    request = "predict"
    spot_checks = 100  # Two classifiers agree on most texts.


class RankingRound(Round):
    """Gaps to rank numerals for."""

    request = "rank"

    def answer_of(self, kept: Kept) -> Ranking:
        values, is_every_candidate = kept
        return Ranking(values, is_every_candidate=is_every_candidate)

    def _as_kept(self, answer: Ranking) -> Kept:
        values = list(dict.fromkeys(map(float, answer.values)))
        return [values if answer.is_every_candidate else values[:RANKS], answer.is_every_candidate]


class ReplyRound(Round):
    """Prompts to write a reply to."""

    request = "generate"

    def answer_of(self, kept: Kept) -> Reply:
        return Reply(*kept)

    def wording_of(self, kept: Kept) -> Reply:
        return as_kept(self.answer_of(kept))  # A stuck reply is as long as its room.

    def gist_of(self, kept: Kept) -> str:
        """The last number of a reply's answer, or all of an answer that has none."""
        answer = without_thinking(self.wording_of(kept).text)
        numerals = find_numerals(answer)
        return numerals[-1].text.replace(",", "") if numerals else answer

    def _as_kept(self, answer: Any) -> Kept:
        return list(answer)


class ServedRound(ReplyRound):
    """Prompts to a server. Each reply is kept with its room, so it outlasts a new `max_tokens`."""

    def __init__(
        self, model: Model, server: Server, questions: Sequence[Any], journal: Journal
    ) -> None:
        super().__init__(model, questions, journal)
        self.server = server

    def reusable(self) -> dict[int, Kept]:
        kept, max_tokens = self.journal.read(), self.server.max_tokens
        return {place: x for place, x in kept.items() if Completion(*x).is_final(max_tokens)}

    def answer_of(self, kept: Kept) -> Reply:
        return Completion(*kept).reply

    def snapshot_of(self, kept: Kept) -> str | None:
        return Completion(*kept).snapshot

    def _ask(self, places: list[int]) -> Generator[tuple[int, Any], None, None]:
        # With no reply to reuse, there was no check that those which were cut are this model's.
        kept = self.journal.read() if self.reusable() else {}
        earlier = {self.questions[place]: Completion(*x) for place, x in kept.items()}
        cut = {
            prompt: completion
            for prompt, completion in earlier.items()
            if completion.cut_by == "max_tokens" and completion.room < self.server.max_tokens
        }
        return self.server.complete([self.questions[place] for place in places], cut)


ROUNDS = {kind.request: kind for kind in (PredictionRound, RankingRound, ReplyRound)}
