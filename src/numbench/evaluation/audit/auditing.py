"""Test one fixed model on the same texts, with their numbers rewritten in several ways."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from numbench.config.claims import MARGIN
from numbench.evaluation.audit.measures import Measures, with_interval
from numbench.evaluation.audit.replies import Preambles
from numbench.evaluation.audit.stopping import Drifted, ask_everything, ask_until_decided
from numbench.evaluation.audit.trial import Trial
from numbench.evaluation.runner import Runner
from numbench.io.errors import UserError, say
from numbench.io.records import Record
from numbench.scoring.leaning import FOLLOWING, Verdict, causes_like
from numbench.scoring.shares import measure_effect
from numbench.scoring.summary import round_for_json
from numbench.tasks.audit_answers import (
    NO_ANSWER,
    AuditedAnswers,
    ClassAnswers,
    Original,
    ScoreAnswers,
    TextAnswers,
    what_it_gives,
)
from numbench.tasks.audit_arms import ARMS, ARMS_WHERE_NUMBERS_DECIDE, SHUFFLES, Rewriter
from numbench.tasks.inputs import Input, Prediction
from numbench.tasks.labels import name_of
from numbench.text.labels import label_key
from numbench.text.notation import PLAIN, Notation

# Why answers that stay the same do not clear a model.
Doubt = Literal["unanswered", "one_answer", "does_not_follow"]


@dataclass(frozen=True)
class AuditOptions:
    """How an audit is run. docs/audit.md explains each."""

    label_map: Mapping[Any, Any] = field(default_factory=dict)
    margin: float = MARGIN
    shuffles: int = SHUFFLES
    seed: int = 0
    notation: Notation = PLAIN
    full: bool = False
    tolerance: float | None = None
    numbers_decide: bool | None = None

    def __post_init__(self) -> None:
        if not 0 < self.margin <= 100 or self.shuffles < 1:
            raise UserError("the margin must lie in (0, 100], and the shuffles above 0.")
        if self.tolerance is not None and not self.tolerance >= 0:
            raise UserError("the tolerance must be 0 or more.")


@dataclass(frozen=True)
class Audit:
    """What an audit found. docs/audit.md explains each field. Rates are in percent."""

    verdict: Verdict
    cause: str | None
    n: int
    n_with_numbers: int
    n_shuffled: int
    n_classified: int
    measure: str
    gives: str
    tolerance: float | None
    numbers_decide: bool
    stopped_early: bool
    margin: float
    effect: float | None
    low: float | None
    high: float | None
    accuracy: float | None
    arms: dict[str, Record]
    shuffle: Record
    aspects: dict[str, Record]
    classes: dict[str, Record]
    changed: list[Record]
    against: Record | None = None
    follows: Record | None = None
    doubt: Doubt | None = None


def run_audit(
    runner: Runner,
    rows: Sequence[Input],
    gold: Sequence[Prediction] | None,
    options: AuditOptions,
    old_runner: Runner | None = None,
) -> Audit:
    """Ask the runner's model the rows and their rewrites, and judge how its answers change.

    With `old_runner`, both models are asked every rewrite, and compared.
    """
    rewriter = Rewriter(rows, options.notation, options.shuffles, options.seed)
    if "prompt" in runner.model.about:
        _say_requests(rewriter, rows, options, models=2 if old_runner else 1)
    if old_runner is None:
        return _Subject(runner, rows, gold, rewriter, options).audit()
    options = replace(options, full=True)
    new, old = (_Subject(x, rows, gold, rewriter, options, True) for x in (runner, old_runner))
    old.numbers_decide = new.numbers_decide
    if unused := {*options.label_map} - {*new.label_map, *old.label_map}:
        raise UserError(f"--map names {min(map(str, unused))}, which neither model answers.")
    return replace(new.audit(), against=_compare(old, old.audit(), new))


class _Subject:
    """One model in an audit. It is asked the rows as they are when this is made."""

    def __init__(
        self,
        runner: Runner,
        rows: Sequence[Input],
        gold: Sequence[Prediction] | None,
        rewriter: Rewriter,
        options: AuditOptions,
        shares_map: bool = False,
    ) -> None:
        self._runner, self.rows, self._gold = runner, rows, gold
        self._rewriter, self._options, self._count = rewriter, options, 0
        self.label_map = options.label_map
        if (declared := runner.model.labels) is not None:  # A mismatch is refused before the work.
            self._class_answers(declared, shares_map).require_match(declared)
        # Without labels, a row that holds no number tells only how far scores spread.
        is_needed = gold is not None or runner.model.gives not in ("label", "text")
        distinct = list(dict.fromkeys(rows)) if is_needed else rewriter.rows
        self._is_prompted = "prompt" in runner.model.about
        given = self._ask_model(distinct)
        self._preambles = Preambles(map(str, given)) if self._is_prompted else None
        self._first = dict(zip(distinct, self._answers_in(given), strict=True))
        self._reading = self._choose_reading(shares_map)
        self.numbers_decide = options.numbers_decide
        if self.numbers_decide is None:
            self.numbers_decide = self._reading.gives == "text" or rewriter.relates_numbers()
        self._gold_codes = self.is_right = None
        if gold is not None and self._reading.has_accuracy:
            self._gold_codes = np.array(list(map(self._reading.gold_code, gold)))
            codes = {x: self._reading.code(y, Original(y)) for x, y in self._first.items()}
            self.is_right = self._gold_codes == [codes[row] for row in rows]

    def audit(self) -> Audit:
        options, reading, numbered = self._options, self._reading, self._rewriter.rows
        gold_of = dict(zip(self.rows, self._gold or [], strict=False))
        originals = [Original(self._first[row], gold_of.get(row)) for row in numbered]
        arms = ARMS_WHERE_NUMBERS_DECIDE if self.numbers_decide else ARMS
        trial = Trial(self._rewriter, arms, originals, reading, self._ask)
        with trial.progress:
            shown = self._ask_rewrites(trial, causes_like(arms))
            # A model that leans is not cleared anyway, so its exchanges need not go on.
            is_open = self.numbers_decide and not shown and not options.full
            followed = self._ask_rewrites(trial, FOLLOWING) if is_open else None
        gold = None if self._gold_codes is None else self._gold_codes[self._rewriter.has_number]
        self.measures = measures = Measures(trial, gold)
        found = measures.verdict(options.margin, shown)
        follows = measures.following(options.margin, followed) if self.numbers_decide else None
        if doubt := None if found["verdict"] == "leans" else self._doubt(trial, follows):
            found["verdict"] = "inconclusive"
        return Audit(
            **found,
            follows=follows,
            doubt=doubt,
            n=len(self.rows),
            n_shuffled=found["shuffle"].get("n", 0),
            n_classified=self._count,
            measure="answers_changed",
            gives=reading.gives,
            tolerance=reading.tolerance and round_for_json(reading.tolerance),
            numbers_decide=bool(self.numbers_decide),
            stopped_early=any(trial.asked[x] < trial.size for x, _ in measures.causes.values()),
            margin=options.margin,
            accuracy=None if self.is_right is None else round_for_json(100 * self.is_right.mean()),
            arms=measures.arms(),
            classes=dict(
                measures.classes(reading.names, options.margin) if reading.has_classes else ()
            ),
            changed=list(measures.changes(reading)),
        )

    def _doubt(self, trial: Trial, follows: Record | None) -> Doubt | None:
        """Find a reason why the answers would stay the same, whatever the model does with numbers.

        One answer to every text can mean that the replies were misread, unless the labels say that
        it is right.
        """
        if self._is_prompted and trial.size:
            is_missing = np.array([original.answer == NO_ANSWER for original in trial.originals])
            if 100 * is_missing[self._rewriter.places].mean() >= self._options.margin:
                return "unanswered"
            is_all_right = self.is_right is not None and self.is_right.all()
            if len({*self._first.values()} - {NO_ANSWER}) == 1 and not is_all_right:
                return "one_answer"
        return "does_not_follow" if follows and not follows["is_shown"] else None

    def _ask(self, rows: list[Input]) -> list[Prediction]:
        return self._answers_in(self._ask_model(rows))

    def _ask_model(self, rows: list[Input]) -> list[Prediction]:
        self._count += len(rows)
        return self._runner.ask("predict", rows, "audit")

    def _answers_in(self, given: list[Prediction]) -> list[Prediction]:
        return [self._preambles.answer_in(str(x)) for x in given] if self._preambles else given

    def _ask_rewrites(self, trial: Trial, causes: Collection[str]) -> str | None:
        is_steady = self._runner.model.is_steady
        try:
            if not self._options.full:
                return ask_until_decided(trial, causes, self._options.margin, is_steady)
            ask_everything(trial, is_steady)
        except Drifted:
            self._runner.forget()
            raise UserError(
                "the classifier changed while it was audited: its later answers to the same texts "
                "are not its first. Check that it does not fail or learn."
            ) from None
        return None

    def _choose_reading(self, shares_map: bool) -> AuditedAnswers:
        model = self._runner.model
        answered = {row: answer for row, answer in self._first.items() if answer != NO_ANSWER}
        rows, first = list(answered), list(answered.values())
        known = {label_key(name_of(x)) for x in _parts([*(self._gold or []), *self.label_map])}
        gives = model.gives or what_it_gives(rows, first, known)
        if gives == "score":
            return ScoreAnswers(first, self._options.tolerance)
        if self._options.tolerance is not None:
            raise UserError(
                "--tolerance is for scores. If the model gives them, say --gives score."
            )
        if gives == "text":
            return TextAnswers()
        reading = self._class_answers(model.labels or first, shares_map)
        if model.labels is None:
            for answer in first:
                reading.code(answer, Original(answer))
        reading.require_match(model.labels)
        return reading

    def _class_answers(self, answers: Sequence[Prediction], shares_map: bool) -> ClassAnswers:
        if shares_map:  # Some of its pairs may be for the other model.
            keys = {label_key(name_of(part)) for part in _parts(answers)}
            pairs = self._options.label_map.items()
            self.label_map = {old: new for old, new in pairs if label_key(name_of(old)) in keys}
        return ClassAnswers(self._gold or [], self.label_map, answers)


def _parts(answers: Sequence[Any]) -> set[Any]:
    return {x for answer in answers for x in (answer if isinstance(answer, list) else [answer])}


def _compare(old: _Subject, found: Audit, new: _Subject) -> Record:
    """The old model's verdict, and the paired change from it to the new one."""
    places, accuracy = new.measures.places, None
    if old.is_right is not None and new.is_right is not None:
        number_of = {row: at for at, row in enumerate(new.rows)}
        gained = new.is_right.astype(int) - old.is_right
        accuracy = measure_effect(gained, [number_of[row] for row in new.rows])
    findings = found.aspects | {"shuffle": found.shuffle}
    leaning = {
        cause: {"effect": findings[cause]["effect"]}
        | with_interval(
            "change",
            measure_effect(new.measures.excess(cause) - old.measures.excess(cause), places),
        )
        for cause in (new.measures.causes if len(places) else ())
    }
    kept = {key: getattr(found, key) for key in ("verdict", "cause", "effect", "accuracy")}
    return kept | with_interval("accuracy_change", accuracy) | {"leaning": leaning}


def _say_requests(
    rewriter: Rewriter, rows: Sequence[Input], options: AuditOptions, models: int
) -> None:
    decide = (
        rewriter.relates_numbers() if options.numbers_decide is None else options.numbers_decide
    )
    each = (
        sum(map(rewriter.count, ARMS_WHERE_NUMBERS_DECIDE if decide else ARMS)) + 2
    )  # It may be asked thrice.
    most = models * (len({*rows}) + each * len(rewriter.rows))
    early = "" if options.full or models > 1 else ", and fewer if the verdict is clear sooner"
    say(f"This will make at most {most:,} requests{early}.")
