"""The audit's verdict on a classifier of the pipeline, from its stored answers to rewrites."""

from typing import Any

import numpy as np
import pandas as pd

from numbench.config.cells import Cell
from numbench.config.claims import CAUSES, LEANS, OURS, STILL_LEANS, Contrast
from numbench.io import paths
from numbench.io.predictions import AUDIT
from numbench.io.runs import read_runs
from numbench.scoring.leaning import ArmAnswers, changed_shares, judge_leaning
from numbench.scoring.summary import round_for_json

_AS_A_CLAIM = {"leans": "supported", "does_not_lean": "contradicted"}


def judge_stored_audit(cell: Cell) -> dict[str, Any] | None:
    """An entry of claims.json, if the cell was audited and any of its texts holds a number."""
    if not cell.has_arms or cell.encoding or cell.tested_arm != "num":
        return None
    files = [paths.predictions_file(cell.folder, AUDIT, seed) for seed in cell.seeds]
    runs = [run.records[run.records["has_number"]] for run in read_runs(files)]
    if not runs or runs[0].empty:
        return None
    seeds = list(map(_answers_by_arm, runs))
    texts = runs[0]["id"].str.partition("_")[0].factorize()[0]  # A text's hash, then a count.
    leaning = judge_leaning(seeds, texts)
    found = leaning.findings[leaning.deciding]
    changed, in_control = np.mean([changed_shares(x, leaning.deciding) for x in seeds], (0, 2))
    figures = {"value": 100 * changed, "reference_value": 100 * in_control}
    figures |= {"effect": found.effect.value, "low": found.effect.low, "high": found.effect.high}
    figures |= {"p": found.effect.p, "p_adjusted": found.p_adjusted}
    return {
        "claim": LEANS if cell.model == "num" else STILL_LEANS,
        "verdict": _AS_A_CLAIM.get(leaning.verdict, leaning.verdict),
        "audit": leaning.verdict,
        "source": OURS,
        **Contrast(cell.name, leaning.deciding, "answers_changed")._asdict(),
        **{name: round_for_json(round(value, 9)) for name, value in figures.items()},
        "mcnemar_p": None,
        "groups": int(texts.max()) + 1,
        "family_size": len(CAUSES),
        "rewrites": list(leaning.findings),
    }


def _answers_by_arm(run: pd.DataFrame) -> ArmAnswers:
    """Gather the columns such as `shuffle_1` to `shuffle_5`. Older files have no other arm."""
    arms = {arm for pair in CAUSES.values() for arm in pair}
    columns = {arm: run.filter(regex=rf"^{arm}_\d+$") for arm in arms} | {"num": run[["pred"]]}
    return {arm: found.to_numpy(object).T for arm, found in columns.items() if found.shape[1]}
