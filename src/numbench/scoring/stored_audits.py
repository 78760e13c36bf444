"""The audit's verdict on a classifier of the pipeline, from its stored answers to shuffles."""

from typing import Any

import numpy as np
import pandas as pd

from numbench.config.cells import Cell
from numbench.config.claims import LEANS, OURS, Contrast
from numbench.io import paths
from numbench.io.predictions import AUDIT
from numbench.io.stored import read_runs
from numbench.scoring.leaning import judge, measure_effect
from numbench.scoring.summary import round_for_json

_AS_A_CLAIM = {"leans": "supported", "does_not_lean": "contradicted"}


def judge_stored_audit(cell: Cell) -> dict[str, Any] | None:
    """An entry of claims.json, if the cell was audited and any of its texts holds a number."""
    if cell.method != "num_on_num":
        return None
    files = [paths.predictions_file(cell.folder, AUDIT, seed) for seed in cell.seeds]
    runs = [run[run["has_number"]] for run in read_runs(files)]
    if not runs or runs[0].empty:
        return None
    right, shuffled = (
        np.array([_share_right(run, columns) for run in runs]) for columns in ("pred", "shuffle_")
    )
    texts = runs[0]["id"].str.partition("_")[0]  # An id is its text's hash, and a count.
    effect = measure_effect(right - shuffled, texts)
    leaning = judge(effect, texts[runs[0]["is_shuffled"]].nunique())
    figures = {"value": 100 * right.mean(), "reference_value": 100 * shuffled.mean()}
    figures |= {"effect": effect.value, "low": effect.low, "high": effect.high}
    figures |= {"p": effect.p, "p_adjusted": effect.p}
    return {
        "claim": LEANS,
        "verdict": _AS_A_CLAIM.get(leaning, leaning),
        "audit": leaning,
        "source": OURS,
        **Contrast(cell.name, "shuffled", "accuracy")._asdict(),
        **{name: round_for_json(round(value, 9)) for name, value in figures.items()},
        "mcnemar_p": None,
        "groups": texts.nunique(),
        "family_size": 1,
    }


def _share_right(run: pd.DataFrame, prefix: str) -> pd.Series:
    """For each text, over the columns of answers whose names begin so."""
    return run.filter(regex=f"^{prefix}").eq(run["gold"], axis=0).mean(axis=1)
