"""The one rule for whether a model leans on numbers. `audit` and the pipeline both apply it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from numbench.audit.causes import CAUSES, EVERY_CAUSE, FEWEST_TEXTS, MARGIN, family_of
from numbench.audit.results import AuditVerdict
from numbench.scoring.bootstrap import ALPHA
from numbench.scoring.paired import holm
from numbench.scoring.shares import Measured, measure_effect

# A model's answers in each arm, shaped [rewrites, texts]. `num` has those to the original texts.
ArmAnswers = Mapping[str, np.ndarray]

# These move a number in two ways. It may be that only one of them takes it across a threshold.
_TWO_WAY_CAUSES = ("value", "size", "exchange")


@dataclass(frozen=True)
class JudgedCause:
    """One cause's effect on the answers, beyond that of its control, and the verdict on it."""

    verdict: AuditVerdict
    effect: Measured
    p_adjusted: float


@dataclass(frozen=True)
class Leaning:
    """The verdict on a model, that on each cause, and the name of the cause that decides."""

    verdict: AuditVerdict
    causes: dict[str, JudgedCause]
    deciding: str


def judge_leaning(
    seeds: Sequence[ArmAnswers], texts: np.ndarray, margin: float = MARGIN
) -> Leaning:
    """Judge a model by its answers at each seed. `texts` has a key for each row's text.

    A cause whose arm is missing counts in the correction, and keeps the model from being cleared.
    """
    effects = {
        cause: measure_effect(np.array([excess_changes(seed, cause) for seed in seeds]), texts)
        for cause, (arm, _) in CAUSES.items()
        if all(arm in seed for seed in seeds)
    }
    return judge_effects(effects, dict.fromkeys(effects, len(np.unique(texts))), margin)


def judge_effects(
    effects: Mapping[str, Measured],
    texts: Mapping[str, int],
    margin: float = MARGIN,
    shown: str | None = None,
) -> Leaning:
    """Judge a model by each cause's effect, and the number of distinct texts that it rests on.

    `shown` is a cause that the rule for stopping early has already found.
    """
    family = len(family_of(effects))
    p_values = [effect.p if effect.value > 0 else 1.0 for effect in effects.values()]
    adjusted = holm(p_values + [1.0] * (family - len(effects)))
    causes = {
        cause: JudgedCause(
            "leans" if cause == shown else _verdict(effect, p, texts[cause], margin), effect, p
        )
        for (cause, effect), p in zip(effects.items(), adjusted, strict=False)
    }
    if leaning := [cause for cause, judged in causes.items() if judged.verdict == "leans"]:
        # A shuffle changes everything about a number at once, so it is the last to be named.
        largest = max(leaning, key=lambda cause: (cause != "shuffle", effects[cause].value))
        return Leaning("leans", causes, largest)
    cleared = sum(judged.verdict == "does_not_lean" for judged in causes.values())
    nearest = max(effects, key=lambda cause: effects[cause].high)
    return Leaning("does_not_lean" if cleared == family else "inconclusive", causes, nearest)


def changed_shares(answers: ArmAnswers, cause: str) -> tuple[np.ndarray, np.ndarray]:
    """Return how much each text's answer changes in a cause's arm, and in that arm's control.

    A model that was not asked again is taken to be one whose answers never vary.
    """
    first = answers["num"]
    arm, control = (answers.get(name, first) != first for name in EVERY_CAUSE[cause])
    if cause in _TWO_WAY_CAUSES:
        return arm.any(axis=0).astype(float), control.any(axis=0).astype(float)
    return arm.mean(axis=0), control.mean(axis=0)


def excess_changes(answers: ArmAnswers, cause: str) -> np.ndarray:
    """Return how much more each text's answer changes in a cause's arm than in its control."""
    in_arm, in_control = changed_shares(answers, cause)
    return in_arm - in_control


def _verdict(effect: Measured, p_adjusted: float, texts: int, margin: float) -> AuditVerdict:
    if texts < FEWEST_TEXTS:
        return "inconclusive"
    if p_adjusted < ALPHA and effect.value >= margin:
        return "leans"
    return "does_not_lean" if effect.high < margin else "inconclusive"
