"""Ask a model a task, and grade its replies. `numbench eval` and every stage do both through here.

The two halves meet only in `TaskReplies`, so replies that were stored can be graded again later.
"""

import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack, cast

from numbench.config.evaluated import ModelEntry
from numbench.io.errors import UserError, say
from numbench.io.files import digest_text
from numbench.io.importing import is_import_path
from numbench.io.provenance import LIBRARIES, Provenance, provenance, versions
from numbench.io.runs import Run
from numbench.io.usage import total_usage
from numbench.runs.replies import Answers, ListedTask, TaskReplies
from numbench.runs.runner import Runner
from numbench.scoring.gradings import GRADINGS, metrics_of
from numbench.tasks.prompt import Prompt, Reply, Request, Style
from numbench.tasks.task import Task, TranscriptRow

TRIAL_SIZE = 40  # The validation items on which each style is tried.
STYLES: tuple[Style, ...] = ("plain", "chat")


class Outcome(NamedTuple):
    """A task's graded run, and its transcript if the answers were generated."""

    run: Run
    transcript: list[TranscriptRow]


class OtherQuestions(UserError):
    """Stored replies are to other questions than those that the task asks now."""


class Asker:
    """Asks one model task after task, each in the best way that the two share."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._styles: dict[str, Style | None] = {}
        self._fitting: dict[str, tuple[Style, ...]] = {}  # By task, for its variants too.

    def request_for(self, task: Task) -> Request:
        """Choose how a task is asked, or refuse one that the model cannot answer."""
        return self._runner.choose(task.requests, task.name)

    def require_room(self, task: Task) -> None:
        """Refuse a task with a prompt that the model cannot hold. Call it before asking any task.

        A style in which a prompt is too long is ruled out, if another is left.
        """
        if self.request_for(task) != "generate":
            return
        model, family = self._runner.model, task.original or task.name
        styles = self._fitting.get(family) or self._styles_offered(task)
        prompts = list(questions_of(task, "generate"))
        # A generated task's validation items are as long as its others.
        is_tried = len(styles) > 1 and not (task.original or task.is_generated)
        if is_tried and (trial := task.trial(styles[0], TRIAL_SIZE)):
            prompts += questions_of(trial, "generate")
        refusals = {}
        for style in styles:
            try:
                model.require_room([replace(prompt, style=style) for prompt in prompts])
            except UserError as refusal:
                refusals[style] = refusal
        if len(refusals) == len(styles):
            raise UserError(f"{task.name}: {refusals[styles[0]]}")
        for style, reason in refusals.items():
            say(f"{task.name}: the style {style} is ruled out, since {reason}")
        self._fitting[family] = tuple(style for style in styles if style not in refusals)

    def ask(self, task: Task) -> tuple[Task, TaskReplies]:
        """Return the task in the style in which it was asked, and the model's replies."""
        request, started = self.request_for(task), time.monotonic()
        style, trials = None, dict[Style, Answers]()
        if request == "generate":
            style, trials = self._choose_style(task)
            task, self._styles[task.name] = in_style(task, style), style
        answers = self._answers(task, request)
        seconds = round(time.monotonic() - started, 1)
        made: Provenance = {
            **provenance(*LIBRARIES, "openai"),
            **self._runner.model.about,
            "seconds": None if self._runner.has_reused(task.name) else seconds,
        }
        if request == "generate":
            made["usage"] = total_usage(reply.usage for reply in answers.values).known()
            if task.options.system:
                made["system_digest"] = digest_text(task.options.system)
        served = self._runner.served_details(task.name)
        return task, TaskReplies(request, style, answers, made, served, trials)

    def _answers(self, task: Task, request: Request) -> Answers:
        questions = questions_of(task, request)
        return Answers(digest_questions(questions), self._runner.ask(request, questions, task.name))

    def _choose_style(self, task: Task) -> tuple[Style, dict[Style, Answers]]:
        """Return the style that was asked for, or else the model's better one, with its trials."""
        # A variant is asked as its original was, since only its numbers may differ.
        if of_original := self._styles.get(task.original):
            return of_original, {}
        styles = self._fitting.get(task.name) or self._styles_offered(task)
        if len(styles) == 1:
            return styles[0], {}
        trials, scores = {}, {}
        for style in styles:
            if (trial := task.trial(style, TRIAL_SIZE)) is None:
                say(
                    f"{task.name}: it has no validation items but test items, so the style is chat."
                )
                return "chat", {}
            trials[style] = self._answers(trial, "generate")
            scores[style] = _headline(trial.run_of(trial.grade("generate", trials[style].values)))
        best = max(styles, key=scores.__getitem__)
        say(f"{task.name}: on validation items it scores {_told(scores)}, so the style is {best}.")
        return best, trials

    def _styles_offered(self, task: Task) -> tuple[Style, ...]:
        """Return the model's styles, or only the one that was asked for."""
        model, wanted = self._runner.model, task.options.style
        styles = model.styles()
        if wanted and wanted not in styles:
            raise UserError(
                f"{model.about['model']} cannot be asked in the style {wanted}, but only in "
                f"{' or '.join(styles)}. Leave the style out."
            )
        return (wanted,) if wanted else styles


def questions_of(task: Task, request: Request) -> Sequence[Any]:
    """Return what a model is given: a task's questions, with the user's system prompt if any."""
    questions, system = task.questions(request), task.options.system
    if request == "generate" and system:
        return [replace(prompt, system=system) for prompt in questions]
    return questions


def grade_replies(task: Task, replies: TaskReplies, **details: Unpack[Provenance]) -> Outcome:
    """Grade a model's replies to a task, which is in their style. `details` join the provenance."""
    answers = replies.answers.values
    run = task.run_of(task.grade(replies.request, answers))
    made: Provenance = {**replies.provenance, **details}
    # The version of numbench is that of the reader, and the others are those that ran the model.
    made["versions"] = made["versions"] | {"numbench": versions("numbench")["numbench"]}
    made |= {"request": replies.request, "grading": task.grading.name}
    if replies.style:
        made["style"] = replies.style
    if task.left_out:
        made["left_out"] = task.left_out
    transcript = _transcript(task, answers, run) if replies.request == "generate" else []
    return Outcome(replace(run, provenance={**made, **replies.served}), transcript)


def grade_stored(
    task: Task, replies: TaskReplies, advice: str, **details: Unpack[Provenance]
) -> Outcome:
    """Grade replies from an earlier stage, once they are known to answer this task's questions.

    `advice` says how to ask again. It ends the refusal, and the warning of a better style.
    """
    asked = in_style(task, replies.style)
    if digest_questions(questions_of(asked, replies.request)) != replies.answers.questions:
        raise OtherQuestions(
            f"{task.name} now asks other questions than those that its stored replies answer. "
            "Run `dvc repro`, which asks the model again."
        )
    scores = {style: _headline(trial.run) for style, trial in grade_trials(task, replies).items()}
    warn_of_a_better_style(task.name, replies.style, scores, advice)
    return grade_replies(asked, replies, **details)


def grade_trials(task: Task, replies: TaskReplies) -> dict[Style, Outcome]:
    """Grade the trials that chose a task's style. There are none if their items have changed."""
    outcomes = {}
    for style, (digest, answers) in replies.trials.items():
        trial = task.trial(style, TRIAL_SIZE)
        if trial is None or digest_questions(questions_of(trial, "generate")) != digest:
            return {}
        run = trial.run_of(trial.grade("generate", answers))
        outcomes[style] = Outcome(run, _transcript(trial, answers, run))
    return outcomes


def warn_of_a_better_style(
    task: str, used: Style | None, scores: Mapping[Style, float], advice: str
) -> None:
    """Warn if the trials, as they are graded now, choose another style than the one used."""
    if scores and (best := max(scores, key=scores.__getitem__)) != used:
        say(
            f"warning: {task} was asked in the style {used}, but its validation items now score "
            f"{_told(scores)}, which would choose {best}. {advice}"
        )


def in_style(task: Task, style: Style | None) -> Task:
    """Return the task with its prompts in a style. None leaves it as it is."""
    return task if style in (None, task.options.style) else task.varied(style=style)


def digest_questions(questions: Iterable[Any]) -> str:
    """Hash questions by what a model is given of them."""
    return digest_text(*(digest_text(_as_given(question)) for question in questions))


@dataclass(frozen=True)
class Questionnaire:
    """The tasks that one stage asks a model, by the keys under which their replies are stored."""

    tasks: Mapping[str, Task]
    model: ModelEntry | None = None  # It can be left out if every task has its style.

    def listed(self, public: Collection[str]) -> dict[str, ListedTask]:
        """Describe the tasks for a question list. git may keep the replies to the `public` ones."""
        return {
            key: ListedTask(is_public=key in public, digests=self._digests(task))
            for key, task in self.tasks.items()
        }

    def require_as_listed(self, listed: Mapping[str, ListedTask]) -> None:
        """Refuse to go on unless the questions are those that DVC will record as asked."""
        for key, task in self.tasks.items():
            if self._digests(task) != listed[key]["digests"]:
                raise UserError(
                    f"the questions of {task.name} changed after they were listed. Run `dvc repro` "
                    "again. A task of your own must give the same items each time."
                )

    def ask(self, runner: Runner) -> dict[str, TaskReplies]:
        """Ask every task, and return the replies by the tasks' keys."""
        asker = Asker(runner)
        for task in self.tasks.values():
            asker.request_for(task)  # A refusal comes before the long work.
        for task in self.tasks.values():
            asker.require_room(task)
        return {key: asker.ask(task)[1] for key, task in self.tasks.items()}

    def _digests(self, task: Task) -> dict[str, str]:
        """Hash each round that the task could be asked in, since only the model can tell which."""
        digests = {}
        for place, request in enumerate(task.requests, 1):
            name = f"{place}. {request}"  # Their order says which is preferred.
            if request != "generate":
                digests[name] = digest_questions(task.questions(request))
                continue
            task.questions(request)  # Only a task that is not varied tells of too few examples.
            styles = self._styles_for(task)
            for style in styles:
                prompts = questions_of(in_style(task, style), request)
                digests[f"{name} {style}"] = digest_questions(prompts)
                if len(styles) > 1 and (trial := task.trial(style, TRIAL_SIZE)):
                    tried = questions_of(trial, request)
                    digests[f"{name} {style} trial"] = digest_questions(tried)
        return digests

    def _styles_for(self, task: Task) -> tuple[Style, ...]:
        """Return the styles that a task could be asked in, without loading the model."""
        if task.options.style:
            return (task.options.style,)
        if self.model and self.model.url:
            return ("chat",)
        return ("plain",) if self.model and is_import_path(self.model.model) else STYLES


def _transcript(task: Task, replies: Sequence[Reply], run: Run) -> list[TranscriptRow]:
    """Return a task's transcript, with what each reply cost and any system prompt."""
    rows = task.transcript(replies, run)
    if rows and task.options.system:
        for row, prompt in zip(rows, questions_of(task, "generate"), strict=True):
            row["prompt"] = prompt.as_text()
    pairs = zip(rows, replies, strict=bool(rows))
    return [cast(TranscriptRow, {**row, **reply.usage.known()}) for row, reply in pairs]


def _as_given(question: Any) -> object:
    if isinstance(question, Prompt):  # Not by its fields, to which a later version may add.
        return question.as_text(), question.style, question.opening, question.answer_tokens
    return question


def _headline(run: Run) -> float:
    return float(metrics_of(run)[GRADINGS[run.grading].headline].scores.mean())


def _told(scores: Mapping[Style, float]) -> str:
    return " and ".join(f"{score:.0f} in {style}" for style, score in scores.items())
