"""A classifier's answers in every arm of an audit, and what is measured on them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from numbench.config.claims import ASPECTS
from numbench.inference.auditing.answers import Answers
from numbench.scoring.leaning import Measured, judge, measure_effect, measure_rate
from numbench.scoring.summary import round_for_json
from numbench.tasks.audit_arms import audit_arms

Record = dict[str, Any]


class Trial:
    """The texts that hold a number, their rewrites, and the answers: each [rewrites, texts]."""

    def __init__(self, texts: list[str], gold: np.ndarray | None, answers: Answers) -> None:
        self.texts, self.gold, self._answers = np.array(texts, dtype=object), gold, answers
        self.first = answers.to(texts)
        self.rewrites: dict[str, np.ndarray] = {"num": self.texts[None]}
        self.given: dict[str, np.ndarray] = {"num": self.first[None]}
        self._control = "again" if gold is None else "num"

    def run(self, shuffles: int, seed: int) -> None:
        """Without labels the texts are asked twice, since a noisy model changes answers anyway."""
        texts = self.texts.tolist()
        if self.gold is None:
            again = self._answers.afresh(texts, "the same again")
            self.rewrites["again"] = self.texts[None]
            self.given["again"] = np.array([[again[text] for text in texts]], dtype=object)
        arms = audit_arms(texts, shuffles, seed)
        every = (text for rewrites in arms.values() for rewrite in rewrites for text in rewrite)
        self._answers.learn(every, "their rewrites")
        for arm, rewrites in arms.items():
            self.rewrites[arm] = np.array(rewrites, dtype=object)
            given = np.array(list(map(self._answers.to, rewrites)), dtype=object)
            is_as_it_was = self.rewrites[arm] == self.texts
            self.given[arm] = np.where(is_as_it_was, self.given[self._control], given)

    def finding(
        self, arm: str, control: str | None, margin: float, rows: Any = slice(None)
    ) -> Record:
        """The harm that an arm does beyond its control, by default the texts as they are."""
        texts = self.texts[rows]
        if not len(texts):
            return {"verdict": "inconclusive", "n": 0} | dict.fromkeys(["effect", "low", "high"])
        effect = measure_effect(
            (self._harm(arm) - self._harm(control or self._control))[rows], texts
        )
        changed = len(set(texts[(self.rewrites[arm][:, rows] != texts).any(axis=0)]))
        figures = zip(("effect", "low", "high"), _rounded(effect), strict=True)
        return {"verdict": judge(effect, changed, margin), "n": changed, **dict(figures)}

    def describe_arm(self, arm: str) -> Record:
        """An arm's accuracy and its share of changed answers, with their intervals."""
        record: Record = {}
        for name, shares in (
            ("accuracy", None if self.gold is None else 1 - self._harm(arm)),
            ("flipped", (self.given[arm] != self.first).mean(axis=0)),
        ):
            figures: list[float | None] = [None] * 3
            if shares is not None and len(shares):
                is_by_definition = (arm, name) == ("num", "flipped")
                figures = (
                    [0.0] * 3 if is_by_definition else _rounded(measure_rate(shares, self.texts))
                )
            record |= zip((name, f"{name}_low", f"{name}_high"), figures, strict=True)
        return record

    def by_class(self, margin: float) -> Iterator[tuple[str, Record]]:
        """The findings within each true class or, without labels, each first answer."""
        classes = self.first if self.gold is None else self.gold
        for label in sorted(set(classes)):
            rows = classes == label
            aspects = {name: self.finding(*arms, margin, rows) for name, arms in ASPECTS.items()}
            overall = self.finding("shuffle", None, margin, rows)
            yield label, overall | {"n_with_numbers": int(rows.sum()), "aspects": aspects}

    def changed_answers(self) -> Iterator[Record]:
        """For each arm, each distinct text whose answer changed, with its first such rewrite."""
        for arm, given in self.given.items():
            differs, shown = (given != self.first) & (self.rewrites[arm] != self.texts), set()
            for row in np.flatnonzero(differs.any(axis=0)):
                if (text := self.texts[row]) not in shown:
                    shown.add(text)
                    rewrite = differs[:, row].argmax()
                    yield {
                        "arm": arm,
                        "label": None if self.gold is None else self.gold[row],
                        "text": text,
                        "answer": self.first[row],
                        "new_text": self.rewrites[arm][rewrite, row],
                        "new_answer": given[rewrite, row],
                    }

    def _harm(self, arm: str) -> np.ndarray:
        """Each text's share of an arm's answers that are wrong or, without labels, changed."""
        return (self.given[arm] != (self.first if self.gold is None else self.gold)).mean(axis=0)


def _rounded(measured: Measured) -> list[float | None]:
    return [round_for_json(round(x, 9)) for x in (measured.value, measured.low, measured.high)]
