"""The one runner. It puts questions to a model, with progress, and goes on where it was stopped."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from tqdm import tqdm

from numbench.backends.model import ABILITIES, Model, describe_abilities
from numbench.backends.own import BrokenContract
from numbench.backends.served.completions import Completion
from numbench.evaluation.journal import Journal, Kept
from numbench.evaluation.rounds import ROUNDS, Round, ServedRound
from numbench.evaluation.served_journals import ServedJournals
from numbench.evaluation.served_record import say_what_fell_short, served_details
from numbench.evaluation.spot_check import SpotCheck
from numbench.evaluation.styles import settle_style
from numbench.io.cache import cache_folder
from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.provenance import provenance
from numbench.io.runs import Run
from numbench.tasks.prompt import Style
from numbench.tasks.task import Request, Task

_LIBRARIES = ("torch", "transformers", "tokenizers", "openai")


class Outcome(NamedTuple):
    """A task's run, and its transcript if the answers were written."""

    run: Run
    transcript: list[dict[str, Any]]


class Stage(NamedTuple):
    """The stage of the pipeline that a runner works for."""

    output: Path
    inputs: str  # A hash of all that it depends on, with what does not decide the answers.


class Runner:
    """Asks one model. Use it in a `with` block that ends once the results are stored.

    `made_by` is all that decides the answers besides the model and the questions. Without it,
    nothing is kept for a later run.
    """

    def __init__(self, model: Model, made_by: object = None, stage: Stage | None = None) -> None:
        self.model, self._made_by = model, made_by
        self._journals: list[Journal] = []
        self._served_journals = ServedJournals(
            [model.about, model.server and model.server.url],
            stage.inputs if stage else made_by,
            stage.output if stage else None,
        )
        self._completions: dict[str, list[Completion]] = {}
        self._turns: Counter[str] = Counter()
        self._reused: Counter[str] = Counter()
        self._spot_check, self._is_trusted = SpotCheck(), True
        self._styles: dict[str, Style | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self._remove_journals()
            limits = {x.cut_by for task in self._completions.values() for x in task}
            self._served_journals.finish(has_cut_replies="max_tokens" in limits)
        elif issubclass(kind, BrokenContract):  # Its answers may be to other questions.
            self.forget()

    def forget(self) -> None:
        """Delete the answers that were kept, so that the next run asks them anew."""
        self._remove_journals()
        self._served_journals.remove()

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
        if completions := self._completions.get(task.name):
            details |= served_details(completions)
        seconds = None if self._reused[task.name] else round(time.monotonic() - started, 1)
        made = provenance(*_LIBRARIES, **self.model.about, seconds=seconds, **details)
        transcript = task.transcript(answers, run) if request == "generate" else []
        return Outcome(replace(run, provenance=made), transcript)

    def ask(self, request: Request, questions: Sequence[Any], title: str) -> list[Any]:
        """Return an answer for each question. The model is loaded only if one must be asked."""
        asked = self._round(request, questions, title)
        kept = self._resume(asked, title)
        if kept and self._reused[title] == len(kept):
            say(
                f"{title}: going on after {len(kept):,} of {len(questions):,} answers, which "
                "are reused from an earlier run."
            )
        if places := [place for place in range(len(questions)) if place not in kept]:
            self.model.load(request)  # Its messages come before the progress bar.
            shown = {"total": len(questions), "initial": len(kept), "delay": 3, "mininterval": 2}
            with closing(asked.answers_at(places)) as answers, asked.journal.adding() as add:
                for place, answer in tqdm(answers, title, leave=False, **shown):  # type: ignore[call-overload]
                    kept[place] = answer
                    add(place, answer)
        if isinstance(asked, ServedRound):
            self._completions[title] = [Completion(*answer) for answer in kept.values()]
            say_what_fell_short(title, self._completions[title], asked.server.max_tokens)
        return [asked.answer_of(kept[place]) for place in range(len(questions))]

    def _answer(self, task: Task, request: Request) -> tuple[Run, list[Any]]:
        answers = self.ask(request, task.questions(request), task.name)
        return task.run_of(task.grade(request, answers)), answers

    def _round(self, request: Request, questions: Sequence[Any], title: str) -> Round:
        """Give questions their journal. Asked a second time, they get another."""
        server, places = self.model.server if request == "generate" else None, range(len(questions))
        journal = Journal(None, places)
        # Under a revision a served model keeps an audit's replies itself, and must see each turn.
        keeps_its_own = self.model.server and not self.model.can_change and request == "predict"
        if self._made_by is not None and not keeps_its_own:
            asked = digest_text(request, title, *map(digest_text, questions))
            self._turns[asked] += 1
            if server:
                journal = self._served_journals.open(title, questions, self._turns[asked])
            else:
                name = digest_text(self.model.about, self._made_by, asked, self._turns[asked])
                journal = Journal(cache_folder("unfinished") / f"{name}.jsonl", places)
                self._journals.append(journal)
        if server:
            return ServedRound(self.model, server, questions, journal)
        return ROUNDS[request](self.model, questions, journal)

    def _resume(self, asked: Round, title: str) -> dict[int, Kept]:
        """Take the answers of an earlier run, unless another model is answering now."""
        if not self._is_trusted:
            asked.journal.remove()
        kept = asked.reusable()
        if kept and self.model.can_change and not self._spot_check.passes(asked, kept):
            reason = (
                "Asked anew, the model does not give the answers of the earlier run: it has "
                "changed, or most of its answers vary."
            )
            if self._reused.total():
                self.forget()
                raise UserError(f"{reason} They are deleted now. Run the command again.")
            say(f"{title}: starting again. {reason}")
            self._is_trusted = False
            return asked.reusable()
        self._reused[title] += len(kept)
        return kept

    def _remove_journals(self) -> None:
        for journal in self._journals:
            journal.remove()
