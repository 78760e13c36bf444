"""What an audit reports of a trial: the verdict, each arm's rates, and the changed texts."""

from collections.abc import Iterator, Sequence

import numpy as np

from numbench.evaluation.audit.trial import Trial
from numbench.io.records import Record
from numbench.scoring.leaning import FOLLOWING, Finding, causes_like, changed_shares, judge_effects
from numbench.scoring.shares import Measured, measure_effect, measure_rate
from numbench.scoring.summary import round_for_json
from numbench.tasks.audit_answers import AuditedAnswers
from numbench.tasks.inputs import as_shown

_EFFECT = ("effect", "low", "high")


class Measures:
    """Measures a trial on a file's rows that hold a number, or on the `chosen` ones of them.

    `gold` has their right codes. Each arm is measured on the sample that it was asked for.
    """

    def __init__(
        self, trial: Trial, gold: np.ndarray | None, chosen: np.ndarray | slice = slice(None)
    ) -> None:
        self._trial, self._chosen, self.places = trial, chosen, trial.rewriter.places[chosen]
        self._gold = None if gold is None else gold[chosen]
        self._answers = {arm: codes[:, self.places] for arm, codes in trial.answers().items()}
        self.causes = causes_like(trial.arms)

    def excess(self, cause: str) -> np.ndarray:
        """For each row, how much more its answer changes with a cause than in its control."""
        return np.subtract(*changed_shares(self._answers, cause))

    def verdict(self, margin: float, shown: str | None = None) -> Record:
        """The verdict with the effect that it rests on, and the finding on each possible cause."""
        asked = {cause: self._asked(arm) for cause, (arm, _) in self.causes.items()}
        effects = {
            cause: measure_effect(self.excess(cause)[rows], self.places[rows])
            for cause, rows in asked.items()
            if rows.any()
        }
        empty = {"verdict": "inconclusive", "n": 0, "n_asked": 0} | dict.fromkeys(_EFFECT)
        found, verdict, deciding = dict.fromkeys(self.causes, empty), "inconclusive", min(asked)
        if effects:
            sizes = {cause: len(np.unique(self.places[asked[cause]])) for cause in effects}
            leaning = judge_effects(effects, sizes, margin, shown)
            verdict, deciding = leaning.verdict, leaning.deciding
            found |= {cause: self._finding(cause, x) for cause, x in leaning.findings.items()}
        return {
            "verdict": verdict,
            "cause": deciding if verdict == "leans" else None,
            **{key: found[deciding][key] for key in _EFFECT},
            "n_with_numbers": len(self.places),
            "shuffle": found.pop("shuffle", {}),
            "aspects": found,
        }

    def following(self, margin: float, shown: str | None) -> Record:
        """Whether the answers follow where the numbers are exchanged, with that effect."""
        (cause,), record = FOLLOWING, {"is_shown": False} | dict.fromkeys(_EFFECT)
        if (rows := self._asked(cause)).any():
            effect = measure_effect(self.excess(cause)[rows], self.places[rows])
            texts = len(np.unique(self.places[rows]))
            found = judge_effects({cause: effect}, {cause: texts}, margin, shown)
            record = {"is_shown": found.verdict == "leans"}
            record |= dict(zip(_EFFECT, _rounded(effect), strict=True))
        return record

    def arms(self) -> dict[str, Record]:
        """Each arm's accuracy and share of changed answers, with their intervals."""
        records = {}
        for arm, answers in self._answers.items():
            rows, first = self._asked(arm), self._answers["num"]
            # The labels no longer hold once the numbers are exchanged.
            right = None if self._gold is None or arm in FOLLOWING else answers == self._gold
            records[arm] = self._rate("accuracy", right, rows)
            records[arm] |= self._rate("flipped", answers != first, rows)
            records[arm] |= {"n": int(rows.sum()), "n_changed": self._trial.n_changed[arm]}
        if len(self.places):
            records["num"] |= {"flipped_low": 0.0, "flipped_high": 0.0}
        return records

    def classes(self, names: Sequence[str], margin: float) -> Iterator[tuple[str, Record]]:
        """The findings within each true class or, without labels, each first answer."""
        classes = self._answers["num"][0] if self._gold is None else self._gold
        for code in sorted(np.unique(classes), key=names.__getitem__):
            found = Measures(self._trial, self._gold, classes == code).verdict(margin)
            yield names[code], found | {"n": found["shuffle"].get("n", 0)}

    def changes(self, reading: AuditedAnswers) -> Iterator[Record]:
        """For each arm, the distinct texts whose answer changed, each with one such rewrite."""
        for arm in self._trial.arms:
            for place, new_row, new_answer in self._trial.changes.get(arm, []):
                answer, gold = self._trial.originals[place]
                yield {
                    "arm": arm,
                    "label": ", ".join(map(str, gold)) if isinstance(gold, list) else gold,
                    "text": as_shown(self._trial.rewriter.rows[place]),
                    "answer": reading.shown(answer),
                    "new_text": as_shown(new_row),
                    "new_answer": reading.shown(new_answer),
                }

    def _asked(self, arm: str) -> np.ndarray:
        asked = self._trial.asked.get(arm, self._trial.size)
        return self._trial.rewriter.sample(asked)[self._chosen]

    def _finding(self, cause: str, finding: Finding) -> Record:
        """A cause's record. Labels add whether the changed answers are worse or better."""
        arm, control = self.causes[cause]
        rows, lost = self._asked(arm), None
        distinct = np.unique(self.places[rows])
        if self._gold is not None:
            right = {x: (self._answers[x] == self._gold).mean(axis=0) for x in (arm, control)}
            lost = measure_effect((right[control] - right[arm])[rows], self.places[rows])
        return {
            "verdict": finding.verdict,
            "n": int(self._trial.is_rewritten[arm][:, distinct].any(axis=0).sum()),
            "n_asked": len(distinct),
            **dict(zip(_EFFECT, _rounded(finding.effect), strict=True)),
            "p_adjusted": round_for_json(finding.p_adjusted),
            **with_interval("accuracy_lost", lost),
        }

    def _rate(self, name: str, flags: np.ndarray | None, rows: np.ndarray) -> Record:
        if flags is None or not rows.any():
            return with_interval(name, None)
        return with_interval(name, measure_rate(flags.mean(axis=0)[rows], self.places[rows]))


def with_interval(name: str, measured: Measured | None) -> Record:
    figures = [None] * 3 if measured is None else _rounded(measured)
    return dict(zip((name, f"{name}_low", f"{name}_high"), figures, strict=True))


def _rounded(measured: Measured) -> Sequence[float | None]:
    return [round_for_json(round(x, 9)) for x in (measured.value, measured.low, measured.high)]
