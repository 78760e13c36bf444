"""The one runner. It puts questions to a model, with progress, and goes on where it was stopped.

It knows no task and no grading, so that an edit to those reruns no stage that uses it.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, Self

from tqdm import tqdm

from numbench.backends.model import ABILITIES, Model, describe_abilities
from numbench.backends.own import BrokenContract
from numbench.backends.served.completions import Completion
from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.paths import cache_folder
from numbench.io.provenance import Provenance
from numbench.runs.journals import Journal, Kept, ServedJournals
from numbench.runs.rounds import ROUNDS, Round, ServedRound, SpotCheck
from numbench.tasks.prompt import Request


class Stage(NamedTuple):
    """The stage of the pipeline that a runner works for."""

    results: Path  # The folder of its graded records, which names its journals.
    inputs: str  # A hash of all that it depends on, even what does not decide the answers.


class Runner:
    """Asks one model. Use it in a `with` block that ends once the results are stored.

    `made_by` is all that decides the answers besides the model and the questions. Without it,
    nothing is kept for a later run.
    """

    def __init__(self, model: Model, made_by: object = None, stage: Stage | None = None) -> None:
        self.model, self._made_by = model, made_by
        self._journals: list[Journal] = []
        self._served_journals = ServedJournals(
            model, stage.inputs if stage else made_by, stage.results if stage else None
        )
        self._completions: dict[str, list[Completion]] = {}
        self._turns: Counter[str] = Counter()
        self._reused: Counter[str] = Counter()
        self._spot_check, self._is_trusted = SpotCheck(), True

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

    def choose(self, requests: Sequence[Request], who: str) -> Request:
        """Return the first request that the model can answer, or refuse `who` with the reason."""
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
            _warn_of_limits(title, self._completions[title], asked.server.max_tokens)
        return [asked.answer_of(kept[place]) for place in range(len(questions))]

    def has_reused(self, title: str) -> bool:
        """Tell whether any answer under a title was taken from an earlier run."""
        return bool(self._reused[title])

    def served_details(self, title: str) -> Provenance:
        """Return what a server said of how it made the last replies under a title, if one did."""
        if not (completions := self._completions.get(title)):
            return {}
        refusals = {completion.temperature_refused for completion in completions} - {None}
        return {
            "snapshots": _count_snapshots(completions),
            "temperature_refused": any(refusals) if refusals else None,
        }

    def _round(self, request: Request, questions: Sequence[Any], title: str) -> Round:
        """Make a round with its journal. Questions that are asked again get another journal."""
        server, places = self.model.server if request == "generate" else None, range(len(questions))
        journal = Journal(None, places)
        # Under a revision a served model keeps an audit's replies itself, and must see each turn.
        keeps_its_own = self.model.server and not self.model.can_change and request == "predict"
        if self._made_by is not None and not keeps_its_own:
            asked = digest_text(request, title, *map(digest_text, questions))
            self._turns[asked] += 1
            if server:
                chats = [prompt.as_turns() for prompt in questions]
                journal = self._served_journals.open(title, chats, self._turns[asked])
            else:
                name = digest_text(self.model.about, self._made_by, asked, self._turns[asked])
                journal = Journal(cache_folder("unfinished") / f"{name}.jsonl", places)
                self._journals.append(journal)
        if server:
            return ServedRound(self.model, server, questions, journal)
        return ROUNDS[request](self.model, questions, journal)

    def _resume(self, asked: Round, title: str) -> dict[int, Kept]:
        """Return the answers of an earlier run, unless another model is answering now."""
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


def _count_snapshots(completions: Sequence[Completion]) -> dict[str, int]:
    """Count the replies by the server's own name for the model that gave each."""
    return dict(sorted(Counter(x.snapshot for x in completions if x.snapshot).items()))


def _warn_of_limits(title: str, completions: Sequence[Completion], max_tokens: int) -> None:
    """Tell of replies that a limit cut off, and of a server that answered with several models."""
    limits = Counter(completion.cut_by for completion in completions)
    if count := limits["max_tokens"]:
        say(
            f"{title}: {count:,} of {len(completions):,} replies were cut off at {max_tokens:,} "
            "tokens. Raise --max-tokens to let them finish; the others are kept."
        )
    if count := limits["server"]:
        say(f"{title}: {count:,} of {len(completions):,} replies ran into the server's own limit.")
    if len(snapshots := _count_snapshots(completions)) > 1:
        say(f"warning: {title} was answered by several models: {', '.join(snapshots)}.")
