"""Turn a table of answers into an audit's results: the verdict, the rates and the changed texts."""

from collections.abc import Iterator

import numpy as np

from numbench.audit.causes import FOLLOWING, family_of
from numbench.audit.driver import AGAIN, AnswerTable
from numbench.audit.leaning import JudgedCause, changed_shares, excess_changes, judge_effects
from numbench.audit.results import (
    MOST_TRACED,
    ArmResult,
    AuditVerdict,
    CauseResult,
    ChangedText,
    FollowingResult,
    GroupResult,
)
from numbench.scoring.shares import Measured, measure_effect, measure_rate
from numbench.scoring.summary import round_for_json
from numbench.tasks.inputs import as_shown


class Measures:
    """Measures a table's answers on the rows that hold a number, or on the `chosen` ones of them.

    A repeated row counts each time. `gold` has the code of each row's right answer. Each arm is
    measured on the sample of rows that it was asked about.
    """

    def __init__(
        self, table: AnswerTable, gold: np.ndarray | None, chosen: np.ndarray | slice = slice(None)
    ) -> None:
        self._table, self._chosen, self.places = table, chosen, table.rewriter.places[chosen]
        self._gold = None if gold is None else gold[chosen]
        self._answers = {arm: codes[:, self.places] for arm, codes in table.answers().items()}
        self.causes = family_of(table.arms)

    def excess(self, cause: str) -> np.ndarray:
        """Return how much more each row's answer changes with a cause than with its control."""
        return excess_changes(self._answers, cause)

    def judge(self, margin: float, shown: str | None = None) -> GroupResult:
        """Return the verdict, the effect that it rests on, and the result for each cause.

        `shown` is a cause at which the audit stopped early.
        """
        results = {cause: _without_texts() for cause in self.causes}
        verdict: AuditVerdict = "inconclusive"
        deciding = min(self.causes)
        effects, texts = {}, {}
        for cause, (arm, _) in self.causes.items():
            if (rows := self._sampled(arm)).any():
                effects[cause], texts[cause] = self._effect(cause, rows), self._count_texts(rows)
        if effects:
            leaning = judge_effects(effects, texts, margin, shown)
            verdict, deciding = leaning.verdict, leaning.deciding
            for cause, judged in leaning.causes.items():
                results[cause] = self._cause_result(cause, judged)
        shuffle = results.get("shuffle", CauseResult())
        return GroupResult(
            verdict=verdict,
            cause=deciding if verdict == "leans" else None,
            effect=results[deciding]["effect"],
            low=results[deciding]["low"],
            high=results[deciding]["high"],
            n_with_numbers=len(self.places),
            shuffle=shuffle,
            aspects={cause: found for cause, found in results.items() if cause != "shuffle"},
            n=shuffle.get("n", 0),
        )

    def classes(self, margin: float) -> dict[str, GroupResult]:
        """Judge the rows of each true class or, without labels, of each first answer."""
        names = self._table.coder.names
        classes = self._answers["num"][0] if self._gold is None else self._gold
        return {
            names[code]: Measures(self._table, self._gold, classes == code).judge(margin)
            for code in sorted(np.unique(classes), key=names.__getitem__)
        }

    def following(self, margin: float, shown: str | None) -> FollowingResult:
        """Measure whether the answers change when the numbers are exchanged."""
        (cause,) = FOLLOWING
        if not (rows := self._sampled(cause)).any():
            return FollowingResult(is_shown=False, effect=None, low=None, high=None)
        measured = self._effect(cause, rows)
        judged = judge_effects({cause: measured}, {cause: self._count_texts(rows)}, margin, shown)
        effect, low, high = rounded(measured)
        is_shown = judged.verdict == "leans"
        return FollowingResult(is_shown=is_shown, effect=effect, low=low, high=high)

    def arms(self) -> dict[str, ArmResult]:
        """Return each arm's accuracy and share of changed answers, with their intervals."""
        results = {arm: self._arm_result(arm) for arm in self._answers}
        if len(self.places):  # The first answers cannot differ from themselves.
            results["num"]["flipped_low"] = results["num"]["flipped_high"] = 0.0
        return results

    def changed_texts(self) -> Iterator[ChangedText]:
        """Yield, for each arm, the distinct texts whose answer changed, each with one rewrite."""
        table = self._table
        for arm in table.arms:
            for number, (place, new_row, new_answer) in enumerate(table.changes.get(arm, [])):
                answer, gold = table.originals[place]
                change = ChangedText(
                    arm=arm,
                    label=", ".join(map(str, gold)) if isinstance(gold, list) else gold,
                    text=as_shown(table.rewriter.rows[place]),
                    answer=table.coder.shown(answer),
                    new_text=as_shown(new_row),
                    new_answer=table.coder.shown(new_answer),
                )
                if number < MOST_TRACED:
                    change["edits"], change["new_edits"] = table.rewriter.edits(place, arm, new_row)
                yield change

    def _sampled(self, arm: str) -> np.ndarray:
        """Flag the rows of the sample that an arm was asked about."""
        asked = self._table.asked.get(arm, self._table.size)
        return self._table.rewriter.sample(asked)[self._chosen]

    def _count_texts(self, rows: np.ndarray) -> int:
        return len(np.unique(self.places[rows]))

    def _effect(self, cause: str, rows: np.ndarray) -> Measured:
        return measure_effect(self.excess(cause)[rows], self.places[rows])

    def _cause_result(self, cause: str, judged: JudgedCause) -> CauseResult:
        """Return a cause's result. Labels add whether the changed answers are worse or better."""
        arm, control = self.causes[cause]
        rows, accuracy_lost = self._sampled(arm), None
        distinct = np.unique(self.places[rows])
        if self._gold is not None:
            right = {x: (self._answers[x] == self._gold).mean(axis=0) for x in (arm, control)}
            accuracy_lost = measure_effect((right[control] - right[arm])[rows], self.places[rows])
        effect, low, high = rounded(judged.effect)
        lost, lost_low, lost_high = rounded(accuracy_lost)
        in_arm, in_control = changed_shares(self._answers, cause)
        return CauseResult(
            verdict=judged.verdict,
            n=int(self._table.is_rewritten[arm][:, distinct].any(axis=0).sum()),
            n_asked=len(distinct),
            effect=effect,
            low=low,
            high=high,
            p_adjusted=round_for_json(judged.p_adjusted),
            counted=int(rows.sum()),
            changed=round(float(in_arm[rows].sum()), 2),
            changed_in_control=round(float(in_control[rows].sum()), 2),
            accuracy_lost=lost,
            accuracy_lost_low=lost_low,
            accuracy_lost_high=lost_high,
        )

    def _arm_result(self, arm: str) -> ArmResult:
        answers, rows = self._answers[arm], self._sampled(arm)
        # The labels no longer hold once the numbers are exchanged.
        has_accuracy = self._gold is not None and arm not in FOLLOWING
        right = self._rate(answers == self._gold, rows) if has_accuracy else None
        accuracy, accuracy_low, accuracy_high = rounded(right)
        changed = self._rate(answers != self._answers["num"], rows)
        flipped, flipped_low, flipped_high = rounded(changed)
        n_changed = self._table.n_changed[arm]
        if arm == AGAIN:  # The table counts the changes of rewrites alone.
            n_changed = self._count_texts((answers != self._answers["num"]).any(axis=0) & rows)
        return ArmResult(
            accuracy=accuracy,
            accuracy_low=accuracy_low,
            accuracy_high=accuracy_high,
            flipped=flipped,
            flipped_low=flipped_low,
            flipped_high=flipped_high,
            n=int(rows.sum()),
            n_changed=n_changed,
        )

    def _rate(self, flags: np.ndarray, rows: np.ndarray) -> Measured | None:
        """Measure the share of flags that are set, which are shaped [rewrites, rows]."""
        return measure_rate(flags.mean(axis=0)[rows], self.places[rows]) if rows.any() else None


def rounded(measured: Measured | None) -> tuple[float | None, float | None, float | None]:
    """Return a figure and the two ends of its interval, rounded for JSON."""
    if measured is None:
        return None, None, None
    figures = measured.value, measured.low, measured.high
    value, low, high = (round_for_json(round(figure, 9)) for figure in figures)
    return value, low, high


def _without_texts() -> CauseResult:
    """Return the result for a cause that no text was asked about."""
    return CauseResult(verdict="inconclusive", n=0, n_asked=0, effect=None, low=None, high=None)
