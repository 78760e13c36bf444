"""Read a classifier's answers as classes, and match them to a file's labels."""

import math
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from numbench.io.errors import UserError, say
from numbench.text.labels import label_key


def name_of(label: Any) -> str:
    """Return a label as text. 1, 1.0 and NumPy's 1 are the same."""
    label = label.item() if getattr(label, "shape", None) == () else label
    if not isinstance(label, str | Number) or label != label or not str(label).strip():
        raise UserError(f"{repr(label)[:80]} is no label. A label is a word or a number.")
    return str(int(label) if isinstance(label, float) and label.is_integer() else label).strip()


class Labels:
    """Gives each class one name and one code, whether the model or the file wrote it."""

    def __init__(self, of_file: Iterable[str], renaming: Mapping[Any, Any]) -> None:
        self.names: list[str] = []
        self._codes: dict[str, int] = {}
        self._given = {self.names[self.of_file(label)] for label in dict.fromkeys(of_file)}
        self._renaming = {label_key(name_of(old)): name_of(new) for old, new in renaming.items()}
        self._renamed = {label_key(name_of(old)): name_of(old) for old in renaming}
        self._answered: dict[str, int] = {}

    def of_file(self, label: str) -> int:
        """Return the code of a label."""
        code = self._codes.setdefault(label_key(label), len(self.names))
        if code == len(self.names):
            self.names.append(label)
        return code

    def of_model(self, answer: str, is_declared: bool = False) -> int:
        """Return the code of an answer. A score is refused, unless it is known to be a class."""
        if answer not in self._answered:
            key = label_key(answer)
            is_a_class = is_declared or key in self._codes or key in self._renaming
            if _is_score(answer) and not is_a_class:
                raise UserError(
                    f"the classifier answers {answer[:80]}, which is a score and not a class. "
                    "Apply your threshold, or audit it with --gives score."
                )
            self._answered[answer] = self.of_file(self._renaming.get(key, answer))
        return self._answered[answer]

    def require_match(self, is_complete: bool) -> None:
        """Refuse a renaming that has no effect, and answers that are wrong only in their spelling.

        Unless the answers so far are all that the model can give, it may never have chosen a label.
        """
        answered = set(map(label_key, self._answered))
        if unused := [old for key, old in self._renamed.items() if key not in answered]:
            fault = (
                f"--map names {_listed(unused)}, but the model answers {_listed(self._answered)}"
            )
            if is_complete or len(unused) == len(self._renamed):
                raise UserError(f"{fault}. Write the model's own label first, as in ITS=YOURS.")
            say(f"{fault} on these texts.")
        theirs = {self.names[code] for code in self._answered.values()}
        kept = {key for key, new in self._renaming.items() if label_key(new) == key}
        unanswered, strange = self._given - theirs, theirs - self._given
        if unanswered and (is_complete or set(map(label_key, strange)) - kept):
            example = f"{min(strange)}={min(unanswered)}" if strange else "ITS=YOURS"
            raise UserError(
                f"the model answers {_listed(theirs)}, but the labels are {_listed(self._given)}. "
                f"Say which is which, as in --map {example} (in Python, label_map), or leave the "
                "labels out with --label none."
            )


def _is_score(answer: str) -> bool:
    try:
        value = float(answer)
    except ValueError:
        return False
    return math.isinf(value) or (math.isfinite(value) and not value.is_integer())


def _listed(labels: Iterable[str]) -> str:
    ordered = [label[:40] for label in sorted(labels)]
    return ", ".join(ordered[:10]) + (", ..." if len(ordered) > 10 else "")
