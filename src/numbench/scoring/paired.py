"""Whether two models differ on one test set by more than noise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from numbench.config.claims import Contrast
from numbench.scoring.bootstrap import DRAWS, bootstrap
from numbench.scoring.metrics import is_error, statistics_of
from numbench.scoring.summary import align_by_id
from numbench.text.magnitudes import LARGE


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

    @property
    def is_gain(self) -> bool:
        """Whether the model is the better of the two."""
        return (self.effect < 0) if is_error(self.contrast.metric) else (self.effect > 0)


def differences(
    models: Mapping[str, list[pd.DataFrame]],
    contrasts: Sequence[Contrast],
    positive: str | None = None,
    draws: int = DRAWS,
) -> list[Difference]:
    """Test each contrast. Where McNemar's test applies too, `p` is the larger of the two.

    The bootstrap is too bold with a handful of errors, and McNemar's test knows nothing of groups.
    """
    models = align_by_id(models)
    needed = {(name, contrast.metric) for contrast in contrasts for name in contrast[:2]}
    seeds = {name: [statistics_of(run, positive) for run in models[name]] for name, _ in needed}
    statistics = {(name, metric): [seed[metric] for seed in seeds[name]] for name, metric in needed}
    rows = next(iter(models.values()))[0]
    estimates = bootstrap(rows["group"].to_numpy(str), statistics, draws)
    found = []
    for contrast in contrasts:
        model, reference = (estimates[name, contrast.metric] for name in contrast[:2])
        change, runs = model - reference, models[contrast.model] + models[contrast.reference]
        exact = mcnemar(*runs) if contrast.metric == "accuracy" and len(runs) == 2 else None
        values = model.value, reference.value, change.value, *change.interval()
        counted = rows[rows["gold"].abs() >= LARGE] if contrast.metric == "lmae_large" else rows
        p = max(change.p_value(), exact or 0)
        found.append(Difference(contrast, *values, p, exact, counted["group"].nunique()))
    return found


def mcnemar(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """The exact two-sided test on the rows that one classifier alone gets right."""
    from scipy.stats import binomtest

    one, other = ((run["gold"] == run["pred"]).to_numpy(bool) for run in (first, second))
    disputed = int((one != other).sum())
    return float(binomtest(int((one & ~other).sum()), disputed).pvalue) if disputed else 1.0


def draws_for(tests: int) -> int:
    """So many resamples that the least p-value survives a correction for this many tests."""
    return max(10_000, 100 * tests)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values, so that the chance of any false finding among them is what one states."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = max(floor, (len(p_values) - rank) * p_values[index])
        adjusted[index] = min(1.0, floor)
    return adjusted
