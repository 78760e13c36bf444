"""Decide whether an audited model's answer has changed, be it labels, scores or a text.

A coder turns each answer into an integer code. Two answers to one row get the same code if they
count as the same. Every coder has `code`, `gold_code` for a right answer, and `shown` for a reader.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from numbench.audit.scaling import Scaling, values_in
from numbench.io.errors import UserError
from numbench.tasks.inputs import Gives, Input, Prediction, texts_of
from numbench.tasks.labels import Labels, name_of
from numbench.text.changes import NumberedText
from numbench.text.labels import label_key
from numbench.text.notation import to_plain
from numbench.text.numerals import NUMERAL

MOST_CLASSES = 20  # With more distinct answers, they may be scores or free text.
NO_ANSWER = "(no answer)"  # Stands for a reply in which no answer can be read.
_SHARE_OF_SPREAD = 0.1  # The default tolerance, in standard deviations of the first scores.
_ROUNDING = 1e-6  # Of a score's size. Less is the noise of float32.
_OTHER = -1  # The code of an answer that is neither the first nor the right one.
_LOST = 2  # The code of a score that has gone or appeared. One that has moved has 1 or -1.


class Original(NamedTuple):
    """The model's answer to a row before any rewrite, and the right answer if that is known."""

    answer: Prediction
    gold: Prediction | None = None


class LabelCoder:
    """Codes answers that are one label, or a set of labels.

    `renaming` maps the model's labels to the file's, and `first` has some of the model's answers.
    """

    gives = "label"
    tolerance: float | None = None
    has_classes = has_accuracy = True

    def __init__(
        self, gold: Sequence[Prediction], renaming: Mapping[Any, Any], first: Sequence[Prediction]
    ) -> None:
        self._has_sets = any(isinstance(answer, list) for answer in (*first, *gold))
        self._is_ordered = _are_ordered(first)
        known = [name for answer in gold for name in self._gold_names(answer)]
        self._labels, self._sets = Labels(known, renaming), Labels([], {})
        self.has_classes = not self._has_sets
        self.names = self._labels.names
        if self._has_sets:
            self.gives = "labels"

    def code(self, answer: Prediction, original: Original, scaling: Scaling | None = None) -> int:
        if self._has_sets:
            return self._sets.of_file(self.shown(answer))
        if isinstance(answer, list):
            return self._labels.of_file(self.shown(answer))
        return self._labels.of_model(name_of(answer))

    def gold_code(self, gold: Prediction) -> int:
        if not self._has_sets:
            return self._labels.of_file(name_of(gold))
        names = [self.names[self._labels.of_file(name)] for name in self._gold_names(gold)]
        return self._sets.of_file(self._joined(names))

    def shown(self, answer: Prediction) -> str:
        parts = answer if isinstance(answer, list) else [answer]
        return self._joined([self.names[self._labels.of_model(name_of(x))] for x in parts])

    def require_match(self, declared: Sequence[str] | None = None) -> None:
        """Refuse labels that do not match the file's. `declared` are all that the model has."""
        for label in declared or []:
            self._labels.of_model(label, is_declared=True)
        self._labels.require_match(is_complete=declared is not None)

    def _gold_names(self, gold: Prediction) -> list[str]:
        """Return the labels in a right answer. Several can stand in one text, as in `a, b`."""
        if not self._has_sets:
            return [name_of(gold)]
        parts = gold if isinstance(gold, list) else re.split("[,;|]", name_of(gold))
        return [name_of(part) for part in parts if str(part).strip()]

    def _joined(self, names: list[str]) -> str:
        return ", ".join(names if self._is_ordered else sorted({*names})) or "no label"


class ScoreCoder:
    """Codes one score or several, by whether any has moved by more than the tolerance."""

    gives = "score"
    has_classes = has_accuracy = False
    names: Sequence[str] = ()

    def __init__(self, first: Sequence[Prediction], tolerance: float | None) -> None:
        self._width = len(_as_list(first[0]))
        scores = np.array(list(map(self._scores, first)))
        usual = np.maximum(_SHARE_OF_SPREAD * scores.std(0), _ROUNDING * abs(scores).max(0))
        # The largest counts, since the probability of a rare class has a tiny spread.
        self.tolerance: float | None = float(usual.max()) if tolerance is None else tolerance

    def code(self, answer: Prediction, original: Original, scaling: Scaling | None = None) -> int:
        if NO_ANSWER in (answer, original.answer):
            return 0 if answer == original.answer else _LOST
        pairs = zip(self._scores(answer), self._scores(original.answer), strict=True)
        move = max((new - old for new, old in pairs), key=abs)
        return int(math.copysign(1, move)) if abs(move) > (self.tolerance or 0) else 0

    def gold_code(self, gold: Prediction) -> int:
        return 0

    def shown(self, answer: Prediction) -> str:
        if answer == NO_ANSWER:
            return NO_ANSWER
        return ", ".join(f"{score:.4g}" for score in self._scores(answer))

    def _scores(self, answer: Prediction) -> list[float]:
        scores = list(map(_as_number, _as_list(answer)))
        if len(scores) != self._width or not all(map(math.isfinite, scores)):
            raise UserError(
                f"the model gave {repr(answer)[:80]}, where {self._width} finite scores were due. "
                "It must give as many for each text."
            )
        return scores


class TextCoder:
    """Codes a text, such as a span. If a rewrite scales the numbers, the answer must scale too."""

    gives = "text"
    tolerance: float | None = None
    has_classes, has_accuracy = False, True
    names: Sequence[str] = ()

    def __init__(self) -> None:
        self._codes: dict[str, int] = {}

    def code(self, answer: Prediction, original: Original, scaling: Scaling | None = None) -> int:
        said = normal_form(self.shown(answer))
        for known in original:
            if known is not None and said in _expected(self.shown(known), scaling):
                return self.gold_code(known)
        return _OTHER

    def gold_code(self, gold: Prediction) -> int:
        return self._codes.setdefault(normal_form(self.shown(gold)), len(self._codes))

    def shown(self, answer: Prediction) -> str:
        return ", ".join(map(name_of, _as_list(answer)))


AnswerCoder = LabelCoder | ScoreCoder | TextCoder


def label_keys(answers: Iterable[Any]) -> set[str]:
    """Return the labels in some answers, in the form in which labels are compared."""
    parts = {part for answer in answers for part in _as_list(answer)}
    return {label_key(name_of(part)) for part in parts}


def what_it_gives(rows: Sequence[Input], first: Sequence[Prediction], gold: set[str]) -> Gives:
    """Tell labels, scores and texts apart by a model's first answers, and the file's labels."""
    parts = {part for answer in first for part in _as_list(answer)}
    if len(gold) <= MOST_CLASSES and label_keys(parts) <= gold:
        return "label"
    quoted = sum(map(_quotes_a_number, rows, first))
    if len(parts) > 5 and 2 * quoted >= len(rows) and all(isinstance(x, str) for x in first):
        return "text"
    numbers = list(map(_as_number, parts))
    if not any(map(math.isnan, numbers)):
        are_many_floats = len(parts) > MOST_CLASSES and any(isinstance(x, float) for x in parts)
        are_whole = all(number.is_integer() for number in numbers)
        return "score" if are_many_floats or not are_whole else "label"
    return "text" if len(parts) > max(MOST_CLASSES, len(rows) / 2) else "label"


def normal_form(text: str) -> str:
    """Return a text without its case, punctuation and articles, and with numerals spelt one way."""

    def plainly(numeral: re.Match[str]) -> str:
        whole, _, decimals = numeral[0].replace(",", "").partition(".")
        return f" {whole.lstrip('0') or 0}_{decimals.rstrip('0')} "

    words = re.findall(r"\w+", NUMERAL.sub(plainly, to_plain(text)).casefold())
    return " ".join(word for word in words if word not in ("a", "an", "the")) or " ".join(words)


def _expected(answer: str, scaling: Scaling | None) -> set[str]:
    """Return the normal forms that an answer may have after a rewrite.

    A number that the row lacks may be a count or a ratio, which stays, a sum, or a product.
    """
    if scaling is None:
        return {normal_form(answer)}
    if values_in(NumberedText(answer)) & scaling.values:
        return {normal_form(scaling(answer))}
    return set(map(normal_form, [answer, *(scaling(answer, power) for power in (1, 2, 3))]))


def _quotes_a_number(row: Input, answer: Prediction) -> bool:
    numerals = NUMERAL.findall(answer) if isinstance(answer, str) else []
    return bool(numerals) and numerals[0] in NUMERAL.findall(" ".join(texts_of(row)))


def _are_ordered(first: Sequence[Prediction]) -> bool:
    """Say whether order matters in these answers: they are flags, or rankings of one set."""
    lists = [[name_of(part) for part in _as_list(answer)] for answer in first]
    if len({*map(len, lists)}) != 1 or len(lists[0]) < 2:
        return False
    sets = {*map(frozenset, lists)}
    return len(sets) == 1 or all(each <= {"0", "1", "True", "False"} for each in sets)


def _as_list(answer: Prediction) -> list[str | float]:
    return answer if isinstance(answer, list) else [answer]


def _as_number(part: str | float) -> float:
    try:
        return float(part)
    except ValueError:
        return math.nan
