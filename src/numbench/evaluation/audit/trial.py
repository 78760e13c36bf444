"""Putting the rewrites of an audit to a classifier, a few thousand texts at a time."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from numbench.tasks.audit_arms import Rewriter

Ask = Callable[[list[str]], list[int]]  # From texts to the codes of their classes.
MOST_KEPT = 10_000  # Changed texts of one arm.
_TEXTS_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 2_000_000


class Change(NamedTuple):
    """The first of an arm's rewrites of a text that got another answer."""

    place: int
    new_text: str
    new_answer: int


class Trial:
    """A classifier's answers to the distinct texts that hold a number, and to their rewrites."""

    def __init__(self, rewriter: Rewriter, first: Sequence[int], arms: Sequence[str]) -> None:
        self._rewriter, self._arms, size = rewriter, arms, len(rewriter.texts)
        self._first = dict(zip(rewriter.texts, first, strict=True))
        # Each is shaped [rewrites, texts]. Until it is asked, a rewrite has the first answer.
        self.answers = {"num": np.array([first], dtype=np.int32).reshape(1, size)}
        self.answers |= {x: self.answers["num"].repeat(rewriter.count(x), axis=0) for x in arms}
        self.is_rewritten = {arm: np.zeros(self.answers[arm].shape, bool) for arm in arms}
        self.changes: dict[str, list[Change]] = defaultdict(list)
        self.n_changed: Counter[str] = Counter()

    def run(self, ask: Ask, may_vary: bool = True) -> None:
        """Ask each new text once. A model that `may_vary` is asked the original texts again too."""
        texts, again = self._rewriter.texts, []
        shown = tqdm(desc="rewrites", total=len(texts), unit=" texts", delay=3, leave=False)
        with shown:
            for places in _stretches(texts):
                again += self._ask_stretch(ask, places, may_vary)
                shown.update(len(places))
        if not may_vary:
            return
        askings = [again]
        if again != self.answers["num"][0].tolist():  # Noise needs a control for each direction.
            askings.append(ask(texts))
        noise = np.array(askings, dtype=np.int32).reshape(len(askings), len(texts))
        for arm in self._arms:
            unchanged = noise[np.arange(len(self.answers[arm])) % len(noise)]
            self.answers[arm] = np.where(self.is_rewritten[arm], self.answers[arm], unchanged)
        self.answers = {"num": self.answers["num"], "again": noise} | self.answers

    def _ask_stretch(self, ask: Ask, places: range, may_vary: bool) -> list[int]:
        """Ask the rewrites of some texts, and return the second answers to the texts themselves.

        They are asked together, so that whatever happens to the model meanwhile strikes both.
        """
        rewrites = [self._rewriter.rewrites(place, self._arms) for place in places]
        every = (text for of_text in rewrites for of_arm in of_text.values() for text in of_arm)
        new = [text for text in dict.fromkeys(every) if text not in self._first]
        originals = self._rewriter.texts[places.start : places.stop] if may_vary else []
        given = ask(new + originals)
        known = dict(zip(new, given, strict=False))
        for place, of_text in zip(places, rewrites, strict=True):
            for arm, texts in of_text.items():
                answers = [known[text] if text in known else self._first[text] for text in texts]
                self._note(arm, place, texts, answers)
        return given[len(new) :]

    def _note(self, arm: str, place: int, rewrites: list[str], answers: list[int]) -> None:
        original = self._rewriter.texts[place]
        self.answers[arm][:, place] = answers
        self.is_rewritten[arm][:, place] = [text != original for text in rewrites]
        for text, answer in zip(rewrites, answers, strict=True):
            if answer != self._first[original]:
                self.n_changed[arm] += 1
                if self.n_changed[arm] <= MOST_KEPT:
                    self.changes[arm].append(Change(place, text, answer))
                break


def _stretches(texts: Sequence[str]) -> Iterator[range]:
    """Cut the texts into runs whose rewrites fit in memory together."""
    start = characters = 0
    for end, text in enumerate(texts, 1):
        characters += len(text)
        if end == len(texts) or end - start == _TEXTS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
            yield range(start, end)
            start, characters = end, 0
