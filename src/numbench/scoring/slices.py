"""Where written answers go wrong: by carries, by digit position, and by the kind of number."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from numbench.io.runs import Run
from numbench.scoring.metric import Metric, detail_metric
from numbench.scoring.statistics import reach_of
from numbench.text.carries import carries_in

# How the keys of each slice's metrics begin.
BY_CARRIES, BY_PLACE, REACH_BY_KIND = "exact_carries_", "wrong_place_", "reach_kind_"
MOST_CARRIES = 4  # It stands for any more too.
_MOST_PLACES = 9
_WHOLE_PART = r"^-?0*([0-9]+)(?:\.[0-9]+)?$"
_SUMS = [f"{x}/{y}" for x in ("skills", "drills", "long") for y in ("add", "subtract")]


def has_carries(task: str) -> bool:
    """Tell whether a task, or the one that it is a variant of, asks for sums or differences."""
    return "/".join(task.split("/")[:2]) in _SUMS


def with_carries(run: Run, questions: Mapping[str, str]) -> Run:
    """Add the column `carries`, from each example's question by its id: records have none."""
    counts = [carries_in(questions.get(key, "")) for key in run.records["id"]]
    return run.with_records(run.records.assign(carries=np.array(counts, float)))


def slice_metrics(records: pd.DataFrame, counted: np.ndarray) -> dict[str, Metric]:
    """Return the slices of a task whose items have a length. `counted` has the headline's rows."""
    correct, metrics = records["correct"].to_numpy(bool), {}
    if "carries" in records:
        carries = records["carries"].clip(upper=MOST_CARRIES).to_numpy()
        for count in range(MOST_CARRIES + 1):
            if (rows := counted & (carries == count)).any():
                metrics[f"{BY_CARRIES}{count}"] = Metric(100.0 * correct, within=rows)
    if "chance" not in records:  # Among a few answers, a wrong digit is just a wrong choice.
        metrics |= _wrong_by_place(records, counted)
    if "kind" in records and records["kind"].nunique() > 1:
        digits, kinds = records["digits"].to_numpy(int), records["kind"].to_numpy(str)
        for kind in np.unique(kinds):
            reach = partial(reach_of, lengths=digits, within=kinds == kind)
            bounds = 0, digits.max()
            metrics[REACH_BY_KIND + kind] = Metric(
                1.0 * correct, reach, bounds=bounds, is_rate=False
            )
    return metrics


def _wrong_by_place(records: pd.DataFrame, counted: np.ndarray) -> dict[str, Metric]:
    """Score each digit before the point, from the units up, among the answers that have it."""
    gold, read = (
        records[name].astype("string").str.extract(_WHOLE_PART)[0].fillna("")
        for name in ("gold", "read")
    )
    lengths, metrics = gold.str.len().to_numpy(int), {}
    longest = lengths[counted].max(initial=0)
    for place in range(1, min(longest, _MOST_PLACES) + 1 if longest > 1 else 0):
        is_wrong = (gold.str[-place] != read.str[-place]).fillna(True).to_numpy(bool)
        metrics[f"{BY_PLACE}{place}"] = detail_metric(is_wrong, counted & (lengths >= place))
    return metrics
