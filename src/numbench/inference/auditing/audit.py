"""Test one fixed classifier on the same texts, with their numbers rewritten in several ways."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from numbench.config.claims import ASPECTS, MARGIN
from numbench.inference.auditing.answers import Answers, Classify, Labels, name_of
from numbench.inference.auditing.trial import Record, Trial
from numbench.io.errors import UserError
from numbench.scoring.leaning import Verdict
from numbench.scoring.summary import round_for_json
from numbench.tasks.audit_arms import SHUFFLES
from numbench.text.changes import holds_number


@dataclass(frozen=True)
class Audit:
    """What an audit found. docs/audit.md explains each field. Rates are in percent."""

    verdict: Verdict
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
    aspects: dict[str, Record]
    classes: dict[str, Record]
    changed: list[Record]


def audit(
    classify: Classify,
    texts: Iterable[str],
    labels: Iterable[Any] | None = None,
    *,
    label_map: Mapping[Any, Any] | None = None,
    margin: float = MARGIN,
    shuffles: int = SHUFFLES,
    seed: int = 0,
    batch_size: int = 256,
) -> Audit:
    """Say whether `classify`, a function from a list of texts to their labels, leans on numbers.

    `label_map` renames its answers to the `labels`. `margin` is the least effect that counts.
    """
    texts, given = _checked(texts, labels)
    if not 0 < margin <= 100 or min(shuffles, batch_size) < 1:
        raise UserError("the margin must lie in (0, 100], and the shuffles and batch size above 0.")
    naming = Labels(given or [], label_map or {})
    gold = None if given is None else np.array(list(map(naming.of_file, given)), dtype=object)
    if hasattr(classify, "_all_labels"):  # So a mismatch is refused before any text is classified.
        naming.require_match(map(naming.of_model, classify._all_labels), is_complete=True)
    answers = Answers(classify, naming, batch_size)
    answers.learn(texts, "the texts")
    if not hasattr(classify, "_all_labels"):
        naming.require_match(answers.to(texts), is_complete=False)
    rows = np.flatnonzero(list(map(holds_number, texts)))
    trial = Trial([texts[row] for row in rows], None if gold is None else gold[rows], answers)
    trial.run(shuffles, seed)
    overall = trial.finding("shuffle", None, margin)
    return Audit(
        verdict=overall["verdict"],
        n=len(texts),
        n_with_numbers=len(rows),
        n_shuffled=overall["n"],
        n_classified=answers.asked,
        measure="answers_changed" if gold is None else "accuracy_lost",
        margin=margin,
        effect=overall["effect"],
        low=overall["low"],
        high=overall["high"],
        accuracy=None if gold is None else round_for_json(100 * (answers.to(texts) == gold).mean()),
        arms={arm: trial.describe_arm(arm) for arm in trial.given},
        aspects={name: trial.finding(*arms, margin) for name, arms in ASPECTS.items()},
        classes=dict(trial.by_class(margin)),
        changed=list(trial.changed_answers()),
    )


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
