"""Test one fixed classifier on the same texts, with their numbers rewritten in several ways."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numbench.config.claims import MARGIN
from numbench.evaluation.audit.measures import Measures
from numbench.evaluation.audit.trial import Trial
from numbench.evaluation.runner import Runner
from numbench.io.errors import UserError
from numbench.io.records import Record
from numbench.scoring.leaning import Verdict, has_drifted
from numbench.scoring.summary import round_for_json
from numbench.tasks.audit_arms import ARMS, SHUFFLES, Rewriter
from numbench.tasks.labels import Labels, name_of
from numbench.text.notation import PLAIN, Notation


@dataclass(frozen=True)
class AuditOptions:
    """How an audit is run. docs/audit.md explains each."""

    label_map: Mapping[Any, Any] = field(default_factory=dict)
    margin: float = MARGIN
    shuffles: int = SHUFFLES
    seed: int = 0
    notation: Notation = PLAIN

    def __post_init__(self) -> None:
        if not 0 < self.margin <= 100 or self.shuffles < 1:
            raise UserError("the margin must lie in (0, 100], and the shuffles above 0.")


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


def run_audit(
    runner: Runner, texts: Iterable[str], labels: Iterable[Any] | None, options: AuditOptions
) -> Audit:
    """Ask the runner's model the texts and their rewrites, and judge how its answers change."""
    texts, given = _checked(texts, labels)
    naming, margin = Labels(given or [], options.label_map), options.margin
    gold = None if given is None else np.array(list(map(naming.of_file, given)))
    ask = _Asker(runner, naming)
    first = _first_answers(ask, naming, runner.model.labels, texts)
    rewriter = Rewriter(texts, options.notation, options.shuffles, options.seed)
    trial = Trial(rewriter, [first[text] for text in rewriter.texts], ARMS)
    trial.run(ask)
    if has_drifted(trial.answers, np.arange(len(rewriter.texts))):
        runner.forget()
        raise UserError(
            "the classifier changed while it was audited: its later answers to the same texts "
            "agree with each other, and not with its first. Check that it does not fail or learn."
        )
    place_of = {text: place for place, text in enumerate(rewriter.texts)}
    places = np.array([place_of.get(text, -1) for text in texts])
    measures = Measures(trial, places[places >= 0], None if gold is None else gold[places >= 0])
    found = measures.verdict(margin)
    is_right = None if gold is None else gold == [first[text] for text in texts]
    return Audit(
        **found,
        n=len(texts),
        n_shuffled=found["shuffle"]["n"],
        n_classified=ask.count,
        measure="answers_changed",
        margin=margin,
        accuracy=None if is_right is None else round_for_json(100 * is_right.mean()),
        arms=measures.arms(),
        classes=dict(measures.classes(naming.names, margin)),
        changed=list(measures.changes(rewriter.texts, naming.names)),
    )


class _Asker:
    """Turns texts into the codes of their classes, and counts them."""

    def __init__(self, runner: Runner, naming: Labels) -> None:
        self._runner, self._naming = runner, naming
        self.count = 0

    def __call__(self, texts: list[str]) -> list[int]:
        self.count += len(texts)
        return list(map(self._naming.of_model, self._runner.ask("predict", texts, "audit")))


def _first_answers(
    ask: _Asker, naming: Labels, all_labels: Iterable[str] | None, texts: list[str]
) -> dict[str, int]:
    """Classify the texts as they are. Labels that do not match are refused as early as can be."""
    if all_labels is not None:
        for label in all_labels:
            naming.of_model(label, is_declared=True)
        naming.require_match(is_complete=True)
    distinct = list(dict.fromkeys(texts))
    first = dict(zip(distinct, ask(distinct), strict=True))
    if all_labels is None:
        naming.require_match(is_complete=False)
    return first


def _checked(
    texts: Iterable[str], labels: Iterable[Any] | None
) -> tuple[list[str], list[str] | None]:
    listed = [] if isinstance(texts, str) else list(texts)
    if not listed or not all(isinstance(text, str) for text in listed):
        raise UserError("there is nothing to audit: the texts must be a list of strings.")
    given = None if labels is None else list(map(name_of, labels))
    if given is not None and len(given) != len(listed):
        raise UserError(
            f"there are {len(listed)} texts and {len(given)} labels. Give one for each."
        )
    return listed, given
