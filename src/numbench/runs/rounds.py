"""A round of questions to a model, and the spot check on answers kept from an earlier run.

Each kind of request has a kind of round, which says how its answers are kept and compared.
"""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from numbench.backends.model import Model, Server
from numbench.backends.served.completions import Completion
from numbench.io.predictions import RANKS
from numbench.io.usage import Usage
from numbench.runs.journals import Journal, Kept
from numbench.tasks.prompt import Reply, Request, as_kept
from numbench.text.numerals import find_numerals
from numbench.text.question import Ranking
from numbench.text.thinking import without_thinking

_SECOND_LOOK = 8  # A spot check that leaves a doubt grows to this many times its size.
_ALPHA = 0.05


class Round:
    """Questions of one request, with the journal of their answers."""

    request: ClassVar[Request]
    spot_checks: ClassVar[int] = 5  # How many kept answers are asked again before they are reused.

    def __init__(self, model: Model, questions: Sequence[Any], journal: Journal) -> None:
        self.model, self.questions, self.journal = model, questions, journal

    def reusable(self) -> dict[int, Kept]:
        """Return the journal's answers that this run would get too, if the model is the same."""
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
        """Return the part of an answer that a deterministic model repeats exactly."""
        return kept

    def gist_of(self, kept: Kept) -> Any:
        """Return the part of an answer that stays the same when only its wording changes."""
        return kept

    def snapshot_of(self, kept: Kept) -> str | None:
        """Return the server's own name for the model that gave an answer."""
        return None

    def _ask(self, places: list[int]) -> Generator[tuple[int, Any], None, None]:
        return self.model.answers[self.request]([self.questions[place] for place in places])

    def _as_kept(self, answer: Any) -> Kept:
        return answer


class PredictionRound(Round):
    """A round of texts for a classifier to label or score."""

    request = "predict"
    spot_checks = 100  # Two classifiers agree on most texts.


class RankingRound(Round):
    """A round of gaps for a model to rank numerals for."""

    request = "rank"

    def answer_of(self, kept: Kept) -> Ranking:
        values, is_every_candidate = kept
        return Ranking(values, is_every_candidate=is_every_candidate)

    def _as_kept(self, answer: Ranking) -> Kept:
        values = list(dict.fromkeys(map(float, answer.values)))
        return [values if answer.is_every_candidate else values[:RANKS], answer.is_every_candidate]


class ReplyRound(Round):
    """A round of prompts for a model to generate replies to."""

    request = "generate"

    def answer_of(self, kept: Kept) -> Reply:
        text, ending, *usage = kept
        return Reply(text, ending, Usage(*usage))

    def wording_of(self, kept: Kept) -> Reply:
        return as_kept(self.answer_of(kept))  # A stuck reply is as long as its room.

    def gist_of(self, kept: Kept) -> str:
        """Return the last number of a reply's answer, or all of an answer that has none."""
        answer = without_thinking(self.wording_of(kept).text)
        numerals = find_numerals(answer)
        return numerals[-1].text.replace(",", "") if numerals else answer

    def _ask(self, places: list[int]) -> Generator[tuple[int, Any], None, None]:
        """Ask the model. A reply that it has not timed gets the time since the one before."""
        with closing(super()._ask(places)) as replies:
            started = time.monotonic()
            for at, reply in replies:
                if reply.usage.seconds is None:
                    usage = reply.usage._replace(seconds=time.monotonic() - started)
                    reply = replace(reply, usage=usage)
                yield at, reply
                started = time.monotonic()

    def _as_kept(self, answer: Any) -> Kept:
        return [answer.text, answer.ending, *answer.usage]


class ServedRound(ReplyRound):
    """A round of prompts to a server.

    Each reply is kept with the token limit that it had, so it outlasts a new `max_tokens`.
    """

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

    def _as_kept(self, answer: Completion) -> Kept:
        return list(answer)


ROUNDS = {kind.request: kind for kind in (PredictionRound, RankingRound, ReplyRound)}


@dataclass
class SpotCheck:
    """Tells whether kept answers came from the model that is answering now, by asking a few again.

    The evidence adds up over the rounds of a run. A question whose answer differs from the kept
    one is asked once more. A model that does not vary must give every kept answer. One that varies
    must give most, and where it does not, its next answer is as likely to be the kept one as the
    new one, unless it has changed.
    """

    varies: bool = False  # Whether it has answered one question in two ways.
    reworded: int = 0  # Answers that are not the kept one to the letter.
    agreed: int = 0  # Answers with the gist of the kept one.
    differed: int = 0
    moved: int = 0  # Of those that differed, how many came a second time.
    returned: int = 0  # And how many were followed by the kept one.

    def passes(self, asked: Round, kept: dict[int, Kept]) -> bool:
        """Ask some of a round again. If it fails, its journal starts anew with those answers."""
        fresh: dict[int, Kept] = {}
        if self._is_same_model(asked, kept, fresh):
            return True
        asked.journal.remove()
        with asked.journal.adding() as add:
            for place, answer in fresh.items():
                add(place, answer)
        return False

    def _is_same_model(self, asked: Round, kept: dict[int, Kept], fresh: dict[int, Kept]) -> bool:
        """Tell whether the model is the same, and add each new answer to `fresh`."""
        fresh |= asked.answers_at(_places_to_check(asked, kept, asked.spot_checks))
        then, now = ({asked.snapshot_of(x) for x in xs.values()} - {None} for xs in (kept, fresh))
        if then and now and then != now:
            return False
        is_all_new = all(asked.gist_of(fresh[x]) != asked.gist_of(kept[x]) for x in fresh)
        if is_all_new and not self.varies:
            return False
        self._count(asked, kept, fresh)
        if not self.reworded or (self.varies and not self.differed):
            return True
        further = _SECOND_LOOK * asked.spot_checks - self.agreed - self.differed
        others = {place: answer for place, answer in kept.items() if place not in fresh}
        if further > 0 and others:
            more = dict(asked.answers_at(_places_to_check(asked, others, further)))
            fresh |= more
            self._count(asked, kept, more)
        return self._mostly_agrees() and self._differs_by_chance()

    def _mostly_agrees(self) -> bool:
        return self.varies and self.agreed > self.differed

    def _differs_by_chance(self) -> bool:
        if not self.moved + self.returned:
            return True
        if self.moved == self.differed:  # Nothing shows that its gists vary.
            return False
        from scipy.stats import binomtest  # It takes a second to import, and is seldom needed.

        return bool(binomtest(self.moved, self.moved + self.returned).pvalue > _ALPHA)

    def _count(self, asked: Round, kept: dict[int, Kept], first: dict[int, Kept]) -> None:
        wording, gist = asked.wording_of, asked.gist_of
        reworded = [place for place in first if wording(first[place]) != wording(kept[place])]
        differing = [place for place in reworded if gist(first[place]) != gist(kept[place])]
        doubted = differing if self.varies else reworded
        second = dict(asked.answers_at(doubted)) if doubted else {}
        self.varies |= any(wording(second[place]) != wording(first[place]) for place in doubted)
        self.reworded += len(reworded)
        self.agreed += len(first) - len(differing)
        self.differed += len(differing)
        self.moved += sum(gist(second[place]) == gist(first[place]) for place in differing)
        self.returned += sum(gist(second[place]) == gist(kept[place]) for place in differing)


def _places_to_check(asked: Round, stored: dict[int, Kept], count: int) -> list[int]:
    """Pick evenly spread places. Those with distinct answers come first, since they tell most."""
    places = sorted(stored)
    distinct = sorted({repr(asked.wording_of(stored[x])): x for x in reversed(places)}.values())
    return list(dict.fromkeys(_spread(distinct, count) + _spread(places, count)[::-1]))[:count]


def _spread(places: list[int], count: int) -> list[int]:
    last = len(places) - 1
    return [places[last * step // max(count - 1, 1)] for step in range(count) if places]
