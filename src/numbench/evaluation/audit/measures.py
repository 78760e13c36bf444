"""What an audit reports of a trial: the verdict, each arm's rates, and the changed texts."""

from collections.abc import Iterator, Sequence

import numpy as np

from numbench.config.claims import CAUSES
from numbench.evaluation.audit.trial import Trial
from numbench.io.records import Record
from numbench.scoring.leaning import Finding, judge_leaning
from numbench.scoring.shares import Measured, measure_effect, measure_rate
from numbench.scoring.summary import round_for_json

_EFFECT = ("effect", "low", "high")


class Measures:
    """Measures a trial on some rows of a file, given their places in it and true classes."""

    def __init__(self, trial: Trial, places: np.ndarray, gold: np.ndarray | None) -> None:
        self._trial, self._places, self._gold = trial, places, gold
        self._answers = {arm: answers[:, places] for arm, answers in trial.answers.items()}

    def verdict(self, margin: float) -> Record:
        """The verdict with the effect that it rests on, and the finding on each possible cause."""
        if len(self._places):
            leaning = judge_leaning([self._answers], self._places, margin)
            verdict, deciding = leaning.verdict, leaning.deciding
            found = {cause: self._finding(cause, x) for cause, x in leaning.findings.items()}
        else:
            verdict, deciding = "inconclusive", "shuffle"
            found = {x: {"verdict": verdict, "n": 0} | dict.fromkeys(_EFFECT) for x in CAUSES}
        return {
            "verdict": verdict,
            "cause": deciding if verdict == "leans" else None,
            **{key: found[deciding][key] for key in _EFFECT},
            "n_with_numbers": len(self._places),
            "shuffle": found.pop("shuffle"),
            "aspects": found,
        }

    def arms(self) -> dict[str, Record]:
        """Each arm's accuracy and share of changed answers, with their intervals."""
        records = {}
        for arm, answers in self._answers.items():
            right = None if self._gold is None else answers == self._gold
            records[arm] = self._rate("accuracy", right)
            records[arm] |= self._rate("flipped", answers != self._answers["num"])
            records[arm]["n_changed"] = self._trial.n_changed[arm]
        if len(self._places):
            records["num"] |= {"flipped_low": 0.0, "flipped_high": 0.0}
        return records

    def classes(self, names: Sequence[str], margin: float) -> Iterator[tuple[str, Record]]:
        """The findings within each true class or, without labels, each first answer."""
        classes = self._answers["num"][0] if self._gold is None else self._gold
        for code in sorted(np.unique(classes), key=names.__getitem__):
            rows = classes == code
            gold = None if self._gold is None else self._gold[rows]
            found = Measures(self._trial, self._places[rows], gold).verdict(margin)
            yield names[code], found | {"n": found["shuffle"]["n"]}

    def changes(self, texts: Sequence[str], names: Sequence[str]) -> Iterator[Record]:
        """For each arm, the distinct texts whose answer changed, each with one such rewrite."""
        first_rows = np.unique(self._places, return_index=True)[1]
        for arm in self._trial.answers:
            for place, new_text, new_answer in self._trial.changes.get(arm, []):
                yield {
                    "arm": arm,
                    "label": None if self._gold is None else names[self._gold[first_rows[place]]],
                    "text": texts[place],
                    "answer": names[self._trial.answers["num"][0, place]],
                    "new_text": new_text,
                    "new_answer": names[new_answer],
                }

    def _finding(self, cause: str, finding: Finding) -> Record:
        """A cause's record. Labels add whether the changed answers are worse or better."""
        arm, control = CAUSES[cause]
        is_rewritten = self._trial.is_rewritten[arm][:, np.unique(self._places)]
        lost = None
        if self._gold is not None:
            right = {x: (self._answers[x] == self._gold).mean(axis=0) for x in (arm, control)}
            lost = measure_effect(right[control] - right[arm], self._places)
        return {
            "verdict": finding.verdict,
            "n": int(is_rewritten.any(axis=0).sum()),
            **dict(zip(_EFFECT, _rounded(finding.effect), strict=True)),
            "p_adjusted": round_for_json(finding.p_adjusted),
            **_with_interval("accuracy_lost", lost),
        }

    def _rate(self, name: str, flags: np.ndarray | None) -> Record:
        if flags is None or not len(self._places):
            return _with_interval(name, None)
        return _with_interval(name, measure_rate(flags.mean(axis=0), self._places))


def _with_interval(name: str, measured: Measured | None) -> Record:
    figures = [None] * 3 if measured is None else _rounded(measured)
    return dict(zip((name, f"{name}_low", f"{name}_high"), figures, strict=True))


def _rounded(measured: Measured) -> Sequence[float | None]:
    return [round_for_json(round(x, 9)) for x in (measured.value, measured.low, measured.high)]
