"""Decide which rewrites to ask next, and stop once the verdict is clear.

Every cause is tried on the same rows in the same random order. So choosing which to go on with
cannot make a false finding likelier: only looking at a cause again and again can.
"""

from collections.abc import Collection

import numpy as np

from numbench.audit.causes import EVERY_CAUSE, family_of
from numbench.audit.driver import AGAIN, THIRD, AnswerTable
from numbench.audit.leaning import excess_changes
from numbench.scoring.bootstrap import ALPHA
from numbench.scoring.shares import Measured, measure_effect

FIRST_LOOK = 40  # Rows. A cause is looked at again whenever its rows have doubled.
_EARLY_ALPHA = ALPHA / 10
_EARLY_WIDTH = 1.7  # Times the 95% interval's reach, which makes it one of 99.9%.
_DRIFT_ALPHA = 0.001
_BROKEN_SHARE, _FEWEST_BROKEN = 0.8, 5


class Drifted(Exception):
    """The model's answers to the original rows have changed, and not by chance."""


def ask_everything(table: AnswerTable, is_steady: bool) -> None:
    """Ask every rewrite of every row. A steady model is known to repeat its answers."""
    table.extend([*table.arms, AGAIN], FIRST_LOOK)
    table.extend([*table.arms, *_repeats(table, is_steady)], table.size)
    _require_no_drift(table)


def ask_until_decided(
    table: AnswerTable, causes: Collection[str], margin: float, is_steady: bool
) -> str | None:
    """Ask until a cause is shown, and return it; or until each is cleared or has no rows left."""
    if table.size <= FIRST_LOOK:
        ask_everything(table, is_steady)
        return None
    table.extend([*table.arms, AGAIN], FIRST_LOOK)
    looks = {cause: _Look(table, cause) for cause in causes}
    while looks := {cause: look for cause, look in looks.items() if look.is_open(margin)}:
        shown = next((cause for cause, look in looks.items() if look.shows(margin)), None)
        if shown and not is_steady and table.asked[THIRD] < table.asked[AGAIN]:
            _require_same_model(table, shown)
            looks = {cause: _Look(table, cause) for cause in looks}
        elif shown:
            _require_no_drift(table)
            return shown
        else:
            cause = max(looks, key=lambda cause: looks[cause].promise)
            table.extend([*looks[cause].arms, *_repeats(table, is_steady)], looks[cause].next_end)
            looks[cause] = _Look(table, cause)
    if not is_steady:
        for cause in causes:
            effect = _Look(table, cause).effect
            if effect.value > 0 and effect.p < ALPHA:
                _require_same_model(table, cause)
    _require_no_drift(table)
    return None


class _Look:
    """An interim analysis of one cause, on the rows that its arms have been asked about so far."""

    def __init__(self, table: AnswerTable, cause: str) -> None:
        places = table.rewriter.places
        self.arms = [arm for arm in EVERY_CAUSE[cause] if arm != AGAIN]
        self._asked, self._size = table.asked[self.arms[0]], table.size
        self._family_size = len(family_of([cause]))
        self._is_due = (self._asked / FIRST_LOOK) in {2**power for power in range(40)}
        excess = excess_changes(table.answers(), cause)
        seen = places[table.rewriter.sample(self._asked)]
        self.effect = measure_effect(excess[seen], seen)
        # With no noise and no control of its own, more rows can only add changed answers.
        self._least: Measured | None = None
        if len(self.arms) == 1 and not table.is_noisy:
            self._least = measure_effect(excess[places], places)
        # The changed answers to expect for each text that is asked.
        cost = sum(map(table.rewriter.count, self.arms))
        self.promise = (max(self.effect.value / 100, 0) + 0.5 / self._asked) / cost

    @property
    def next_end(self) -> int:
        """The row up to which the cause is asked next: a small step towards its next look."""
        next_look = FIRST_LOOK * 2 ** (self._asked // FIRST_LOOK).bit_length()
        return min(next_look, self._asked + max(FIRST_LOOK, next_look // 8))

    def shows(self, margin: float) -> bool:
        """Say whether the cause is sure to be found on all the rows, or is plain at a due look."""
        least, effect, family = self._least, self.effect, self._family_size
        if least and min(least.value, effect.value) >= margin and family * least.p < ALPHA:
            return True
        is_plain = effect.low >= margin and family * effect.p < _EARLY_ALPHA
        return self._is_due and is_plain

    def is_open(self, margin: float) -> bool:
        """Say whether the cause has rows left, and is not yet clearly below the margin."""
        reach = self.effect.high - self.effect.value
        is_cleared = self._is_due and self.effect.value + _EARLY_WIDTH * reach < margin
        return self._asked < self._size and not is_cleared


def _repeats(table: AnswerTable, is_steady: bool) -> list[str]:
    """Return the arms that ask the original rows again, to measure the model's noise.

    A noisy model needs two, since a rewrite can have two directions.
    """
    if table.is_noisy:
        return [AGAIN, THIRD]
    return [] if is_steady else [AGAIN]


def _require_no_drift(table: AnswerTable) -> None:
    """Raise `Drifted` if the second and third answers agree clearly more than with the first.

    Noise would part all three alike, so this means that the model itself has changed.
    """
    if not table.is_noisy:
        return
    count = table.asked[AGAIN]
    table.extend([THIRD], count)
    first, again = table.first[:, :count], table.answers()[AGAIN][:, :count]
    drift = measure_effect((again != first).mean(axis=0) - (again[0] != again[1]), np.arange(count))
    if drift.value > 0 and drift.p < _DRIFT_ALPHA:
        raise Drifted


def _require_same_model(table: AnswerTable, cause: str) -> None:
    """Ask the original rows a third time, to tell a cause's effect from a model that broke down.

    Raise `Drifted` if the rows that the cause changed now get another answer without any rewrite.
    """
    table.extend([THIRD], table.asked[AGAIN])
    changed = (table.codes[EVERY_CAUSE[cause].arm] != table.first).any(axis=0)
    differs = (table.codes[THIRD] != table.first)[0, changed]
    if len(differs) >= _FEWEST_BROKEN and differs.mean() > _BROKEN_SHARE:
        raise Drifted
