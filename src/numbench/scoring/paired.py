"""Paired tests of whether two models differ on one test set by more than noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from numbench.io.runs import Runs
from numbench.scoring.bootstrap import ALPHA, defined
from numbench.scoring.gradings import metrics_of
from numbench.scoring.scores import Score, score_metrics
from numbench.scoring.summary import align_by_id, groups_of

# An interval always uses this many resamples, even if a corrected p-value needs more. So a pair's
# interval does not depend on what else is tested.
PAIRED_DRAWS = 10_000
FEWEST_GROUPS = 20  # With fewer, the bootstrap is too sure of itself.
LEVEL_WITHIN = 2.0  # Points: two rates are level if their difference's 90% interval is this near 0.

Outcome = Literal["better", "worse", "level", "undecided"]


class Contrast(NamedTuple):
    """Two cells, and the metric on which the first is compared with the second."""

    model: str
    reference: str
    metric: str


@dataclass(frozen=True)
class Difference:
    """The result of a paired test of a model against its reference."""

    value: float
    reference_value: float
    effect: float  # The model's figure minus the reference's.
    low: float
    high: float
    p: float
    groups: int  # The number of resampled groups that the metric covers.
    is_gain: bool  # Whether the model is the better of the two.
    is_level: bool  # Whether it is a rate, and the 90% interval lies within `LEVEL_WITHIN` of 0.
    mcnemar_p: float | None = None

    def outcome(self, adjusted_p: float, fewest_groups: int = FEWEST_GROUPS) -> Outcome:
        """Classify the result. A significant difference is better or worse, however small."""
        if self.groups < fewest_groups:
            return "undecided"
        if adjusted_p < ALPHA and self.effect != 0:
            return "better" if self.is_gain else "worse"
        return "level" if self.is_level else "undecided"


def differences(
    models: Mapping[str, Runs], contrasts: Sequence[Contrast], draws: int = PAIRED_DRAWS
) -> list[Difference]:
    """Test each contrast. Where McNemar's test applies too, `p` is the larger of the two."""
    models = align_by_id(models)
    needed = {(name, contrast.metric) for contrast in contrasts for name in contrast[:2]}
    seeds = {name: list(map(metrics_of, models[name])) for name in {name for name, _ in needed}}
    metrics = {(name, key): [seed[key] for seed in seeds[name]] for name, key in needed}
    scores = score_metrics(groups_of(models), metrics, draws)
    found = []
    for contrast in contrasts:
        keys = [(name, contrast.metric) for name in contrast[:2]]
        model, reference = (scores[key] for key in keys)
        difference = paired_test(model - reference, model.value, reference.value)
        runs = [seed for key in keys for seed in metrics[key]]
        if model.metric.has_exact_test and len(runs) == 2:
            exact = mcnemar(*(run.counted(run.scores) > 0 for run in runs))
            difference = replace(difference, p=max(difference.p, exact), mcnemar_p=exact)
        found.append(difference)
    return found


def paired_test(change: Score, value: float, reference_value: float) -> Difference:
    """Find the interval and the p-value of `change`, which is one score minus another."""
    metric, estimate = change.metric, change.estimate
    # The seeds' noise goes with the sign, so that B against A is the mirror of A against B.
    is_mirrored = tuple(estimate.seeds) < tuple(-estimate.seeds)
    draws = -(-estimate).draws() if is_mirrored else estimate.draws()
    low, high, p, is_level = np.nan, np.nan, 1.0, False
    if len(defined(draws)):
        lows, highs = _with_one_more_group(change, draws)
        p = min(1.0, 2 * (min((lows <= 0).sum(), (highs >= 0).sum()) + 1) / (len(lows) + 1))
        lows, highs = _with_one_more_group(change, draws[:PAIRED_DRAWS])
        span = metric.bounds[1] - metric.bounds[0]
        low, high = np.clip(_ends(lows, highs, ALPHA), -span, span).tolist()
        is_level = metric.is_rate and max(map(abs, _ends(lows, highs, 2 * ALPHA))) < LEVEL_WITHIN
    is_gain = change.value < 0 if metric.lower_is_better else change.value > 0
    figures = value, reference_value, change.value, low, high, float(p)
    return Difference(*figures, len(change.weights), is_gain, is_level)


def _with_one_more_group(change: Score, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the draws with one more group against the model, and with one more for it.

    That group's weight follows Beta(1, size), as in Gaffke's bound for a mean. So where no row
    differs, the ends are Clopper and Pearson's for a share of 0.
    """
    draws = defined(draws)
    weight = 1 - (1 - np.arange(len(draws)) / len(draws)) ** (1 / change.size)
    pull = weight * change.size * change.step(change.parts)
    return (1 - weight) * draws - pull, (1 - weight) * draws + pull


def _ends(lows: np.ndarray, highs: np.ndarray, alpha: float) -> tuple[float, float]:
    low = np.quantile(lows, alpha / 2, method="lower")
    return float(low), float(np.quantile(highs, 1 - alpha / 2, method="higher"))


def mcnemar(one: np.ndarray, other: np.ndarray) -> float:
    """Return McNemar's exact two-sided p-value, from which examples each model gets right."""
    from scipy.stats import binomtest

    disputed = int((one != other).sum())
    return float(binomtest(int((one & ~other).sum()), disputed).pvalue) if disputed else 1.0


def draws_for(tests: int) -> int:
    """Return how many resamples let the smallest p-value survive a correction for `tests`."""
    return max(PAIRED_DRAWS, 100 * tests)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, which bounds the chance of any false finding."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, floor)
    return adjusted
