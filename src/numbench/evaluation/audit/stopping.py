"""Asking no more rewrites than the verdict needs.

Every cause is tried on the same rows in the same random order. So choosing which to go on with
cannot make a false finding likelier: only looking at a cause again and again can.
"""

from collections.abc import Collection

import numpy as np

from numbench.evaluation.audit.trial import AGAIN, THIRD, Trial
from numbench.scoring.bootstrap import ALPHA
from numbench.scoring.leaning import causes_like, changed_shares, has_drifted
from numbench.scoring.shares import Measured, measure_effect

FIRST_LOOK = 40  # Rows. A cause is looked at again whenever its rows have doubled.
_EARLY_ALPHA = ALPHA / 10
_EARLY_WIDTH = 1.7  # Times the 95% interval's reach, which makes it one of 99.9%.
_BROKEN_SHARE, _FEWEST_BROKEN = 0.8, 5


class Drifted(Exception):
    """The model's answers to the rows as they are have changed, and not by chance."""


def ask_everything(trial: Trial, is_steady: bool) -> None:
    """Ask every rewrite of every row."""
    trial.extend([*trial.arms, AGAIN], FIRST_LOOK)
    trial.extend([*trial.arms, *_controls(trial, is_steady)], trial.size)
    _settle_noise(trial)


def ask_until_decided(
    trial: Trial, causes: Collection[str], margin: float, is_steady: bool
) -> str | None:
    """Ask until a cause is shown, and return it; or until each is cleared or has no rows left."""
    if trial.size <= FIRST_LOOK:
        ask_everything(trial, is_steady)
        return None
    trial.extend([*trial.arms, AGAIN], FIRST_LOOK)
    looks = {cause: _Look(trial, cause) for cause in causes}
    while looks := {
        x: y for x, y in looks.items() if y.asked < trial.size and not y.clears(margin)
    }:
        shown = next((cause for cause, look in looks.items() if look.shows(margin)), None)
        if shown and not is_steady and trial.asked[THIRD] < trial.asked[AGAIN]:
            trial.extend([THIRD], trial.asked[AGAIN])
            _require_same_model(trial, shown)
            looks = {cause: _Look(trial, cause) for cause in looks}
        elif shown:
            _settle_noise(trial)
            return shown
        else:
            cause = max(looks, key=lambda cause: looks[cause].promise)
            trial.extend([*looks[cause].arms, *_controls(trial, is_steady)], looks[cause].next_end)
            looks[cause] = _Look(trial, cause)
    if not is_steady:
        for cause in causes:
            effect = _Look(trial, cause).effect
            if effect.value > 0 and effect.p < ALPHA:
                trial.extend([THIRD], trial.asked[AGAIN])
                _require_same_model(trial, cause)
    _settle_noise(trial)
    return None


class _Look:
    """What is known of one cause, from the rows that its arms have been asked for."""

    def __init__(self, trial: Trial, cause: str) -> None:
        causes, places = causes_like([cause]), trial.rewriter.places
        self.arms = [arm for arm in causes[cause] if arm != AGAIN]
        self.asked, self._family = trial.asked[self.arms[0]], len(causes)
        self._is_due = (self.asked / FIRST_LOOK) in {2**power for power in range(40)}
        excess = np.subtract(*changed_shares(trial.answers(), cause))
        seen = places[trial.rewriter.sample(self.asked)]
        self.effect = measure_effect(excess[seen], seen)
        # With no noise and no control of its own, more rows can only add changed answers.
        self._least: Measured | None = None
        if len(self.arms) == 1 and not trial.is_noisy:
            self._least = measure_effect(excess[places], places)
        cost = sum(map(trial.rewriter.count, self.arms))
        self.promise = (max(self.effect.value / 100, 0) + 0.5 / self.asked) / cost

    @property
    def next_end(self) -> int:
        next_look = FIRST_LOOK * 2 ** (self.asked // FIRST_LOOK).bit_length()
        return min(next_look, self.asked + max(FIRST_LOOK, next_look // 8))

    def shows(self, margin: float) -> bool:
        """Whether the cause is sure to be found on all the rows, or is plain at a due look."""
        least, effect = self._least, self.effect
        if least and min(least.value, effect.value) >= margin and self._family * least.p < ALPHA:
            return True
        is_plain = effect.low >= margin and self._family * effect.p < _EARLY_ALPHA
        return self._is_due and is_plain

    def clears(self, margin: float) -> bool:
        reach = self.effect.high - self.effect.value
        return self._is_due and self.effect.value + _EARLY_WIDTH * reach < margin


def _controls(trial: Trial, is_steady: bool) -> list[str]:
    """The askings of the rows as they are. Noise needs one for each direction of a rewrite."""
    if trial.is_noisy:
        return [AGAIN, THIRD]
    return [] if is_steady else [AGAIN]


def _settle_noise(trial: Trial) -> None:
    if trial.is_noisy:
        trial.extend([THIRD], trial.asked[AGAIN])
        answers = {arm: codes[:, : trial.asked[AGAIN]] for arm, codes in trial.answers().items()}
        if has_drifted(answers, np.arange(trial.asked[AGAIN])):
            raise Drifted


def _require_same_model(trial: Trial, cause: str) -> None:
    """Refuse a cause whose changed rows now get another answer without any rewrite."""
    changed = (trial.codes[causes_like([cause])[cause][0]] != trial.first).any(axis=0)
    differs = (trial.codes[THIRD] != trial.first)[0, changed]
    if len(differs) >= _FEWEST_BROKEN and differs.mean() > _BROKEN_SHARE:
        raise Drifted
