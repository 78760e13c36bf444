"""Run an audit: ask a model as much as the verdict needs, and measure how its answers change."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from numbench.audit.answers import NO_ANSWER, Original
from numbench.audit.causes import FOLLOWING, MARGIN, family_of
from numbench.audit.driver import AnswerTable, Ask, AuditedModel, Driver
from numbench.audit.measures import Measures, rounded
from numbench.audit.prompted import is_prompted, without_preambles
from numbench.audit.results import (
    Audit,
    CauseChange,
    Doubt,
    FollowingResult,
    OldModelResult,
    results_by_cause,
)
from numbench.audit.rewrites import ARMS, ARMS_WHERE_NUMBERS_DECIDE, SHUFFLES, Rewriter
from numbench.audit.stopping import Drifted, ask_everything, ask_until_decided
from numbench.io.errors import UserError, say
from numbench.runs.runner import Runner
from numbench.scoring.shares import measure_effect
from numbench.scoring.summary import round_for_json
from numbench.tasks.inputs import Input, Prediction
from numbench.text.notation import PLAIN, Notation


@dataclass(frozen=True)
class AuditOptions:
    """How an audit is run. docs/reference/audit.md explains each option."""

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


def run_audit(
    runner: Runner,
    rows: Sequence[Input],
    gold: Sequence[Prediction] | None,
    options: AuditOptions,
    old_runner: Runner | None = None,
) -> Audit:
    """Ask the runner's model about the rows and their rewrites, and judge how its answers change.

    With `old_runner`, both models are asked every rewrite, and compared.
    """
    rewriter = Rewriter(rows, options.notation, options.shuffles, options.seed)
    if is_prompted(runner.model):
        _announce_requests(rewriter, options, models=2 if old_runner else 1)
    if old_runner is None:
        return _Auditor(runner, rewriter, gold, options).audit()

    options = replace(options, full=True)
    new = _Auditor(runner, rewriter, gold, options, shares_label_map=True)
    options = replace(options, numbers_decide=new.numbers_decide)
    old = _Auditor(old_runner, rewriter, gold, options, shares_label_map=True)
    if unused := {*options.label_map} - {*new.driver.label_map, *old.driver.label_map}:
        raise UserError(f"--map names {min(map(str, unused))}, which neither model answers.")
    return replace(new.audit(), against=_compare(old, old.audit(), new, rows))


class _Auditor:
    """Audits one model. The original rows are asked when this is made, and the rest by `audit`."""

    def __init__(
        self,
        runner: Runner,
        rewriter: Rewriter,
        gold: Sequence[Prediction] | None,
        options: AuditOptions,
        shares_label_map: bool = False,
    ) -> None:
        self._runner, self._rewriter, self._options = runner, rewriter, options
        model = AuditedModel(
            _asking_through(runner),
            labels=runner.model.labels,
            gives=runner.model.gives,
            label_map=options.label_map,
            shares_label_map=shares_label_map,
            tolerance=options.tolerance,
        )
        self.driver = Driver(model, rewriter, gold)
        coder = self.driver.coder
        if options.numbers_decide is None:
            self.numbers_decide = coder.gives == "text" or rewriter.relates_numbers()
        else:
            self.numbers_decide = bool(options.numbers_decide)
        self._gold_codes: np.ndarray | None = None
        self.is_right: np.ndarray | None = None  # For the first answer to each row.
        if gold is not None and coder.has_accuracy:
            self._gold_codes = np.array(list(map(coder.gold_code, gold)))
            first = self.driver.first_answers
            codes = {row: coder.code(answer, Original(answer)) for row, answer in first.items()}
            self.is_right = self._gold_codes == [codes[row] for row in rewriter.every_row]

    def audit(self) -> Audit:
        """Ask the rewrites, and return what the answers show."""
        margin, coder = self._options.margin, self.driver.coder
        arms = _arms(self.numbers_decide)
        with self.driver.asking(arms) as table:
            shown, followed = self._ask_rewrites(table, family_of(arms)), None
            # A model that leans is not cleared anyway, so its exchanges need not go on.
            if self.numbers_decide and not shown and not self._options.full:
                followed = self._ask_rewrites(table, FOLLOWING)
        gold = None if self._gold_codes is None else self._gold_codes[self._rewriter.has_number]
        self.measures = measures = Measures(table, gold)
        overall = measures.judge(margin, shown)
        follows = measures.following(margin, followed) if self.numbers_decide else None
        doubt = None if overall["verdict"] == "leans" else self._doubt(table, follows)
        return Audit(
            verdict="inconclusive" if doubt else overall["verdict"],
            cause=overall["cause"],
            n=len(self._rewriter.every_row),
            n_with_numbers=overall["n_with_numbers"],
            n_shuffled=overall["n"],
            n_classified=self.driver.n_asked,
            measure="answers_changed",
            gives=coder.gives,
            tolerance=coder.tolerance and round_for_json(coder.tolerance),
            numbers_decide=self.numbers_decide,
            stopped_early=any(table.asked[x.arm] < table.size for x in measures.causes.values()),
            margin=margin,
            effect=overall["effect"],
            low=overall["low"],
            high=overall["high"],
            accuracy=None if self.is_right is None else round_for_json(100 * self.is_right.mean()),
            arms=measures.arms(),
            shuffle=overall["shuffle"],
            aspects=overall["aspects"],
            classes=measures.classes(margin) if coder.has_classes else {},
            changed=list(measures.changed_texts()),
            follows=follows,
            doubt=doubt,
        )

    def _ask_rewrites(self, table: AnswerTable, causes: Collection[str]) -> str | None:
        """Fill the table as far as these causes need. Return the cause that ended it early."""
        is_steady = self._runner.model.is_steady
        try:
            if not self._options.full:
                return ask_until_decided(table, causes, self._options.margin, is_steady)
            ask_everything(table, is_steady)
        except Drifted:
            self._runner.forget()
            raise UserError(
                "the classifier changed while it was audited: its later answers to the same texts "
                "are not its first. Check that it does not fail or learn."
            ) from None
        return None

    def _doubt(self, table: AnswerTable, follows: FollowingResult | None) -> Doubt | None:
        """Find a reason why the answers would stay the same, whatever the model does with numbers.

        One answer to every text can mean that the replies were misread, unless the labels say that
        it is right.
        """
        if is_prompted(self._runner.model) and table.size:
            is_missing = np.array([original.answer == NO_ANSWER for original in table.originals])
            if 100 * is_missing[self._rewriter.places].mean() >= self._options.margin:
                return "unanswered"
            is_all_right = self.is_right is not None and self.is_right.all()
            answers = set(self.driver.first_answers.values()) - {NO_ANSWER}
            if len(answers) == 1 and not is_all_right:
                return "one_answer"
        return "does_not_follow" if follows and not follows["is_shown"] else None


def _asking_through(runner: Runner) -> Ask:
    """Return the function by which the driver asks a runner's model."""

    def ask(rows: list[Input]) -> list[Prediction]:
        return runner.ask("predict", rows, "audit")

    return without_preambles(ask) if is_prompted(runner.model) else ask


def _arms(numbers_decide: bool) -> Sequence[str]:
    return ARMS_WHERE_NUMBERS_DECIDE if numbers_decide else ARMS


def _compare(
    old: _Auditor, old_audit: Audit, new: _Auditor, rows: Sequence[Input]
) -> OldModelResult:
    """Return the old model's verdict, and the paired changes from it to the new model."""
    accuracy_change = None
    if old.is_right is not None and new.is_right is not None:
        key_of = {row: at for at, row in enumerate(rows)}
        gained = new.is_right.astype(int) - old.is_right
        accuracy_change = measure_effect(gained, [key_of[row] for row in rows])
    leaning = {}
    if len(places := new.measures.places):
        for cause in new.measures.causes:
            more = new.measures.excess(cause) - old.measures.excess(cause)
            change, low, high = rounded(measure_effect(more, places))
            leaning[cause] = CauseChange(
                effect=results_by_cause(old_audit)[cause]["effect"],
                change=change,
                change_low=low,
                change_high=high,
            )
    change, low, high = rounded(accuracy_change)
    return OldModelResult(
        verdict=old_audit.verdict,
        cause=old_audit.cause,
        effect=old_audit.effect,
        accuracy=old_audit.accuracy,
        accuracy_change=change,
        accuracy_change_low=low,
        accuracy_change_high=high,
        leaning=leaning,
    )


def _announce_requests(rewriter: Rewriter, options: AuditOptions, models: int) -> None:
    """Say how many requests the audit makes at most, since each can cost money."""
    numbers_decide = options.numbers_decide
    if numbers_decide is None:
        numbers_decide = rewriter.relates_numbers()
    # Besides its rewrites, a row that holds a number may be asked a second and a third time.
    for_each_row = sum(map(rewriter.count, _arms(numbers_decide))) + 2
    most = models * (len(set(rewriter.every_row)) + for_each_row * len(rewriter.rows))
    early = "" if options.full or models > 1 else ", and fewer if the verdict is clear sooner"
    say(f"This will make at most {most:,} requests{early}.")
