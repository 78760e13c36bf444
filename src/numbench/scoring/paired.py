"""Whether two models differ on one test set by more than noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from numbench.config.claims import Contrast
from numbench.io.runs import Runs
from numbench.scoring.bootstrap import DRAWS, bootstrap
from numbench.scoring.gradings import metrics_of
from numbench.scoring.summary import align_by_id, groups_of


@dataclass(frozen=True)
class Difference:
    """What a paired test found for one contrast."""

    contrast: Contrast
    value: float
    reference_value: float
    effect: float  # The model's figure minus the reference's.
    low: float
    high: float
    p: float
    mcnemar_p: float | None
    groups: int  # How many the metric rests on.
    is_gain: bool  # Whether the model is the better of the two.


def differences(
    models: Mapping[str, Runs], contrasts: Sequence[Contrast], draws: int = DRAWS
) -> list[Difference]:
    """Test each contrast. Where McNemar's test applies too, `p` is the larger of the two.

    The bootstrap is too bold with a handful of errors, and McNemar's test knows nothing of groups.
    """
    models = align_by_id(models)
    groups = groups_of(models)
    needed = {(name, contrast.metric) for contrast in contrasts for name in contrast[:2]}
    seeds = {name: list(map(metrics_of, models[name])) for name in {name for name, _ in needed}}
    statistics = {(name, x): [seed[x].statistic() for seed in seeds[name]] for name, x in needed}
    estimates = bootstrap(groups, statistics, draws)
    found = []
    for contrast in contrasts:
        model, reference = (estimates[name, contrast.metric] for name in contrast[:2])
        metric, *others = (seed[contrast.metric] for x in contrast[:2] for seed in seeds[x])
        change, exact = model - reference, None
        if metric.has_exact_test and len(others) == 1:
            exact = mcnemar(*(metric.counted(x.scores) > 0 for x in (metric, others[0])))
        least, most = metric.bounds
        low, high = np.clip(change.interval(), least - most, most - least).tolist()
        values = model.value, reference.value, change.value, low, high
        counted = metric.counted(groups)
        p = max(change.p_value(), exact or 0)
        is_gain = change.value < 0 if metric.lower_is_better else change.value > 0
        found.append(Difference(contrast, *values, p, exact, len(set(counted)), is_gain))
    return found


def mcnemar(one: np.ndarray, other: np.ndarray) -> float:
    """The exact two-sided test on the examples that only one of two models gets right."""
    from scipy.stats import binomtest

    disputed = int((one != other).sum())
    return float(binomtest(int((one & ~other).sum()), disputed).pvalue) if disputed else 1.0


def draws_for(tests: int) -> int:
    """Count the resamples that let the least p-value survive a correction for so many tests."""
    return max(10_000, 100 * tests)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values, so that the chance of any false finding among them is what one states."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, floor)
    return adjusted
