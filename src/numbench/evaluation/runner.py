"""The one runner. It puts questions to a model, with progress, and goes on where it was stopped."""

import time
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple, Self

from tqdm import tqdm

from numbench.backends.model import ABILITIES, Model, describe_abilities
from numbench.backends.own import BrokenContract
from numbench.evaluation.journal import Journal, Kept
from numbench.evaluation.styles import settle_style
from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.predictions import RANKS
from numbench.io.provenance import provenance
from numbench.io.runs import Run
from numbench.tasks.prompt import Reply, Style
from numbench.tasks.task import Request, Task
from numbench.text.question import Ranking

_LIBRARIES = ("torch", "transformers", "tokenizers", "openai")


class Outcome(NamedTuple):
    """A task's run, and its transcript if the answers were written."""

    run: Run
    transcript: list[dict[str, Any]]


class _Keeping(NamedTuple):
    """How the answers to a request are put in a journal and taken out, and how many are checked."""

    put: Callable[[Any], Kept]
    take: Callable[[Kept], Any]
    spot_checks: int


def _kept_ranking(ranking: Ranking) -> Kept:
    values = list(dict.fromkeys(map(float, ranking.values)))
    return [values if ranking.is_every_candidate else values[:RANKS], ranking.is_every_candidate]


def _same(answer: Any) -> Any:
    return answer


_KEEPING: dict[Request, _Keeping] = {
    "rank": _Keeping(_kept_ranking, lambda x: Ranking(x[0], is_every_candidate=x[1]), 5),
    "generate": _Keeping(list, lambda kept: Reply(*kept), 5),
    "predict": _Keeping(_same, _same, 100),  # Two classifiers agree on most texts.
}


class Runner:
    """Asks one model. Use it in a `with` block that ends once the results are stored.

    `made_by` is all that decides the answers besides the model and the questions. Without it,
    nothing is kept for a later run.
    """

    def __init__(self, model: Model, made_by: object = None) -> None:
        self.model, self._made_by = model, made_by
        self._journals: list[Journal] = []
        self._turns: Counter[str] = Counter()
        self._reused: Counter[str] = Counter()
        self._is_trusted = True
        self._styles: dict[str, Style | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None or issubclass(kind, BrokenContract):  # Those may answer other questions.
            self.forget()

    def forget(self) -> None:
        """Delete the answers that were kept, so that the next run asks them anew."""
        for journal in self._journals:
            journal.remove()

    def request_for(self, task: Task) -> Request:
        """Choose the best way of asking that a task and the model share, or refuse the pair."""
        return self.choose(task.requests, task.name)

    def choose(self, requests: Sequence[Request], who: str) -> Request:
        """Take the first request that the model can answer. With none, say what it can do."""
        name = self.model.about["model"]
        if not (offered := [request for request in requests if request in self.model.answers]):
            raise UserError(
                f"{who} needs a model that can {ABILITIES[requests[0]][0]}. "
                f"{name} can only {describe_abilities(self.model)}."
            )
        for request in offered:
            if not self.model.obstacle(request):
                return request
        raise UserError(f"{name} cannot {ABILITIES[request][0]}: {self.model.obstacle(request)}")

    def run(self, task: Task, **details: Any) -> Outcome:
        """Ask and grade a task. `details` join the run's provenance."""
        request, started = self.request_for(task), time.monotonic()
        details |= {"request": request, "grading": task.grading.name}
        if request == "generate":
            if task.original in self._styles:  # Only its numbers may differ.
                task = task.varied(style=self._styles[task.original])
            task = settle_style(task, self.model, lambda trial: self._answer(trial, request)[0])
            details["style"] = self._styles[task.name] = task.options.style
        if task.left_out:
            details["left_out"] = task.left_out
        run, answers = self._answer(task, request)
        seconds = None if self._reused[task.name] else round(time.monotonic() - started, 1)
        made = provenance(*_LIBRARIES, **self.model.about, seconds=seconds, **details)
        transcript = task.transcript(answers, run) if request == "generate" else []
        return Outcome(replace(run, provenance=made), transcript)

    def ask(self, request: Request, questions: Sequence[Any], title: str) -> list[Any]:
        """Return an answer for each question. The model is loaded only if one must be asked."""
        keeping, journal = _KEEPING[request], self._journal(request, questions, title)

        def answers_at(places: list[int]) -> Generator[tuple[int, Kept], None, None]:
            # If this were left open, a served model's waiting requests would be sent, and paid.
            with closing(self.model.answers[request]([questions[x] for x in places])) as answers:
                for at, answer in answers:
                    yield places[at], keeping.put(answer)

        kept = self._resume(journal, lambda x: dict(answers_at(x)), keeping.spot_checks, title)
        if kept and self._reused[title] == len(kept):
            say(
                f"{title}: going on after {len(kept):,} of {len(questions):,} answers, which "
                "are reused from an unfinished run."
            )
        if places := [place for place in range(len(questions)) if place not in kept]:
            self.model.load(request)  # Its messages come before the progress bar.
            shown = {"total": len(questions), "initial": len(kept), "delay": 3, "mininterval": 2}
            with closing(answers_at(places)) as answers, journal.adding() as add:
                for place, answer in tqdm(answers, title, leave=False, **shown):  # type: ignore[call-overload]
                    kept[place] = answer
                    add(place, answer)
        return [keeping.take(kept[place]) for place in range(len(questions))]

    def _answer(self, task: Task, request: Request) -> tuple[Run, list[Any]]:
        answers = self.ask(request, task.questions(request), task.name)
        return task.run_of(task.grade(request, answers)), answers

    def _journal(self, request: Request, questions: Sequence[Any], title: str) -> Journal:
        """Open the journal of these questions. Asked a second time, they get another."""
        if self._made_by is None:
            return Journal(None)
        asked = digest_text(request, title, *map(digest_text, questions))
        self._turns[asked] += 1
        name = digest_text(self.model.about, self._made_by, asked, self._turns[asked])
        self._journals.append(Journal(name))
        return self._journals[-1]

    def _resume(
        self,
        journal: Journal,
        ask_again: Callable[[list[int]], dict[int, Kept]],
        spot_checks: int,
        title: str,
    ) -> dict[int, Kept]:
        """Take the answers of an unfinished run, unless another model is answering now."""
        if not self._is_trusted:
            journal.remove()
        kept = journal.read()
        if kept and self.model.can_change and not journal.spot_check(ask_again, spot_checks):
            reason = (
                "Asked anew, the model does not give the answers of the unfinished run: it has "
                "changed, or its answers vary."
            )
            if self._reused.total():
                self.forget()
                raise UserError(f"{reason} They are deleted now. Run the command again.")
            say(f"{title}: starting again. {reason}")
            self._is_trusted = False
            return journal.read()
        self._reused[title] += len(kept)
        return kept
