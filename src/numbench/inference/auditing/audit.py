"""Test one fixed classifier on the same texts, with their numbers rewritten in several ways."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from numbench.config.claims import MARGIN
from numbench.inference.auditing.labels import Labels, name_of, read_answers
from numbench.inference.auditing.measures import Measures, Record
from numbench.inference.auditing.trial import Trial
from numbench.io.errors import UserError
from numbench.scoring.leaning import Verdict, has_drifted
from numbench.scoring.summary import round_for_json
from numbench.tasks.audit_arms import ARMS, SHUFFLES, Rewriter
from numbench.text.notation import PLAIN, Notation

Classify = Callable[[list[str]], Iterable[Any]]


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
    locale: str | Notation | None = None,
) -> Audit:
    """Say whether `classify`, a function from a list of texts to their labels, leans on numbers.

    `label_map` renames its answers to the `labels`. `margin` is the least effect that counts.
    `locale`, such as `de`, says how the texts write their numbers.
    """
    texts, given = _checked(texts, labels)
    if not 0 < margin <= 100 or min(shuffles, batch_size) < 1:
        raise UserError("the margin must lie in (0, 100], and the shuffles and batch size above 0.")
    notation = Notation.of_locale(locale) if isinstance(locale, str) else locale or PLAIN
    naming = Labels(given or [], label_map or {})
    gold = None if given is None else np.array(list(map(naming.of_file, given)))
    ask = _Asker(classify, naming, batch_size)
    first = _first_answers(ask, naming, getattr(classify, "_all_labels", None), texts)
    rewriter = Rewriter(texts, notation, shuffles, seed)
    trial = Trial(rewriter, [first[text] for text in rewriter.texts], ARMS)
    trial.run(ask)
    if has_drifted(trial.answers, np.arange(len(rewriter.texts))):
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
    """Puts texts to a classifier in batches of like length, and counts them."""

    def __init__(self, classify: Classify, naming: Labels, batch_size: int) -> None:
        self._classify, self._naming, self._batch_size = classify, naming, batch_size
        self.count = 0

    def __call__(self, texts: list[str]) -> list[int]:
        order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
        codes = [0] * len(texts)
        with tqdm(desc="asking", total=len(texts), delay=3, mininterval=2, leave=False) as bar:
            for start in range(0, len(texts), self._batch_size):
                places = order[start : start + self._batch_size]
                answers = read_answers(self._classify([texts[x] for x in places]), len(places))
                for place, answer in zip(places, answers, strict=True):
                    codes[place] = self._naming.of_model(answer)
                bar.update(len(places))
        self.count += len(texts)
        return codes


def _first_answers(
    ask: _Asker, naming: Labels, all_labels: list[str] | None, texts: list[str]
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
