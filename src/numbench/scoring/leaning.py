"""The one rule for whether a classifier leans on numbers. `audit` and the pipeline both use it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from numbench.config.claims import CAUSES, FEWEST_TEXTS, MARGIN, ORDER_ALONE
from numbench.scoring.bootstrap import ALPHA
from numbench.scoring.paired import holm
from numbench.scoring.shares import Measured, measure_effect

Verdict = Literal["leans", "does_not_lean", "inconclusive"]
# A model's answers in each arm, shaped [rewrites, texts]. `num` has those to the original texts.
ArmAnswers = Mapping[str, np.ndarray]

# Where the numbers decide, this is judged as a cause is, but a good model must show it.
FOLLOWING = {"exchange": ("exchange", "again")}
# These move a number in two ways. It may be that only one of them takes it across a threshold.
_TWO_WAYS = ("value", "size", "exchange")
_SURELY = 0.001


@dataclass(frozen=True)
class Finding:
    """What one possible cause does to the answers, beyond what its control does."""

    verdict: Verdict
    effect: Measured
    p_adjusted: float


@dataclass(frozen=True)
class Leaning:
    """The verdict, the findings by cause, and the name of the one that the verdict rests on."""

    verdict: Verdict
    findings: dict[str, Finding]
    deciding: str


def judge_leaning(
    seeds: Sequence[ArmAnswers], texts: np.ndarray, margin: float = MARGIN
) -> Leaning:
    """Judge a model, or those of several seeds, by how many answers change with the numbers alone.

    A cause whose arm is missing counts in the correction, and keeps the model from being cleared.
    """
    effects = {
        cause: measure_effect(
            np.array([np.subtract(*changed_shares(answers, cause)) for answers in seeds]), texts
        )
        for cause, (arm, _) in CAUSES.items()
        if all(arm in answers for answers in seeds)
    }
    return judge_effects(effects, dict.fromkeys(effects, len(np.unique(texts))), margin)


def judge_effects(
    effects: Mapping[str, Measured],
    texts: Mapping[str, int],
    margin: float = MARGIN,
    shown: str | None = None,
) -> Leaning:
    """Apply the rule to each cause's effect, measured on so many distinct texts.

    `shown` is a cause that the rule for stopping early has found.
    """
    family = len(causes_like(effects))
    p_values = [effect.p if effect.value > 0 else 1.0 for effect in effects.values()]
    adjusted = holm(p_values + [1.0] * (family - len(effects)))
    findings = {
        cause: Finding(
            "leans" if cause == shown else _verdict(effect, p, texts[cause], margin), effect, p
        )
        for (cause, effect), p in zip(effects.items(), adjusted, strict=False)
    }
    if leaning := [cause for cause, found in findings.items() if found.verdict == "leans"]:
        # A shuffle changes everything about a number at once, so it is the last to be named.
        largest = max(leaning, key=lambda cause: (cause != "shuffle", effects[cause].value))
        return Leaning("leans", findings, largest)
    cleared = sum(found.verdict == "does_not_lean" for found in findings.values())
    nearest = max(effects, key=lambda cause: effects[cause].high)
    return Leaning("does_not_lean" if cleared == family else "inconclusive", findings, nearest)


def causes_like(names: Iterable[str]) -> Mapping[str, tuple[str, str]]:
    """The causes that are judged together with these causes or arms."""
    named = {*names}
    return next((family for family in (ORDER_ALONE, FOLLOWING) if family.keys() & named), CAUSES)


def changed_shares(answers: ArmAnswers, cause: str) -> tuple[np.ndarray, np.ndarray]:
    """For each text, how much its answer changes in a cause's arm, and in that arm's control.

    A model that was not asked again is one whose answers never vary.
    """
    names = causes_like([cause])[cause]
    arm, control = (answers.get(name, answers["num"]) != answers["num"] for name in names)
    if cause in _TWO_WAYS:
        return arm.any(axis=0).astype(float), control.any(axis=0).astype(float)
    return arm.mean(axis=0), control.mean(axis=0)


def has_drifted(answers: ArmAnswers, texts: np.ndarray) -> bool:
    """Whether two later askings agree with each other clearly more than with the first.

    Chance would part all three alike. So this is no noise: the model itself has changed.
    """
    again = answers["again"]
    if len(again) < 2:
        return False
    drift = measure_effect((again != answers["num"]).mean(axis=0) - (again[0] != again[1]), texts)
    return drift.value > 0 and drift.p < _SURELY


def _verdict(effect: Measured, p_adjusted: float, texts: int, margin: float) -> Verdict:
    if texts < FEWEST_TEXTS:
        return "inconclusive"
    if p_adjusted < ALPHA and effect.value >= margin:
        return "leans"
    return "does_not_lean" if effect.high < margin else "inconclusive"
