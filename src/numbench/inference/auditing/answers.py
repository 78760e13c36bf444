"""Asking a classifier, once for each distinct text, and matching its answers to the labels."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np
from tqdm import tqdm

from numbench.io.errors import UserError
from numbench.text.labels import label_key

Classify = Callable[[list[str]], Iterable[Any]]


def name_of(label: Any) -> str:
    """A label as text. 1, 1.0 and NumPy's 1 are the same."""
    label = label.item() if getattr(label, "shape", None) == () else label
    if not isinstance(label, str | Number) or label != label:  # NaN is no label.
        raise UserError(f"{repr(label)[:80]} is no label. A label is a string or a number.")
    return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()


class Labels:
    """Gives each class one name, whether the model or the file wrote it."""

    def __init__(self, given: Iterable[str], renaming: Mapping[Any, Any]) -> None:
        self._spelling = {label_key(label): label for label in given}
        self._given = set(self._spelling.values())
        self._renaming = {label_key(name_of(old)): name_of(new) for old, new in renaming.items()}

    def of_file(self, label: str) -> str:
        return self._spelling[label_key(label)]

    def of_model(self, answer: Any) -> str:
        name = name_of(answer)
        name = self._renaming.get(label_key(name), name)
        return self._spelling.setdefault(label_key(name), name)

    def require_match(self, answers: Iterable[str], is_complete: bool) -> None:
        """Refuse answers that would count as wrong only for their spelling.

        Unless the `answers` are all that the model can give, it may just never have chosen a label.
        """
        theirs = set(answers)
        vouched = {self.of_model(old) for old in self._renaming if self._is_kept(old)}
        unanswered, strange = self._given - theirs, theirs - self._given
        if not unanswered or not (is_complete or strange - vouched):
            return
        example = f"{min(strange)}={min(unanswered)}" if strange else "ITS=YOURS"
        raise UserError(
            f"the model answers {_listed(theirs)}, but the labels are {_listed(self._given)}. Say "
            f"which is which, as in --map {example} (in Python, label_map), or leave the labels "
            "out with --label none."
        )

    def _is_kept(self, key: str) -> bool:
        return label_key(self._renaming[key]) == key


class Answers:
    """A classifier's answers. It is given each text once, in batches of like length."""

    def __init__(self, classify: Classify, labels: Labels, batch_size: int) -> None:
        self._classify, self._labels, self._batch_size = classify, labels, batch_size
        self._known: dict[str, str] = {}
        self.asked = 0

    def learn(self, texts: Iterable[str], title: str) -> None:
        """Classify those of the texts that have not been yet."""
        self._known |= self.afresh([text for text in texts if text not in self._known], title)

    def to(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([self._known[text] for text in texts], dtype=object)

    def afresh(self, texts: Iterable[str], title: str) -> dict[str, str]:
        """Classify each distinct text, whether or not it has been before."""
        waiting = sorted(dict.fromkeys(texts), key=len)
        found: dict[str, str] = {}
        with tqdm(desc=title, total=len(waiting), delay=3, mininterval=2, leave=False) as bar:
            for first in range(0, len(waiting), self._batch_size):
                batch = waiting[first : first + self._batch_size]
                found.update(zip(batch, self._ask(batch), strict=True))
                bar.update(len(batch))
        self.asked += len(waiting)
        return found

    def _ask(self, batch: list[str]) -> list[str]:
        given = self._classify(list(batch))
        answers = [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
        if len(answers) != len(batch):
            raise UserError(
                f"the classifier gave {len(answers)} answers to {len(batch)} texts. It must take a "
                "list of texts, and return a label for each."
            )
        return list(map(self._labels.of_model, answers))


def _listed(labels: set[str]) -> str:
    return ", ".join(sorted(labels)[:10]) + ", ..." * (len(labels) > 10)
