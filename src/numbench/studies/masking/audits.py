"""The audit's verdict on each classifier of the study, from its stored answers to rewrites."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from numbench.audit.causes import CAUSES
from numbench.audit.leaning import changed_shares, judge_leaning
from numbench.audit.stored import stored_answers
from numbench.io import paths
from numbench.io.predictions import AUDIT
from numbench.io.runs import read_runs
from numbench.runs.cell import Cell
from numbench.runs.claims import Claim, Ruling, Setting, Verdict
from numbench.scoring.summary import round_for_json
from numbench.studies.masking.results import ORIGINAL, MaskingResults

LEANS = Claim("leans", "The model leans on numbers: its answers change when only they do")
STILL_LEANS = Claim(
    "still_leans",
    "Trained on rewritten numbers, the model still leans on those of the original text",
)
_RULINGS: dict[str, Ruling] = {"leans": "supported", "does_not_lean": "contradicted"}


def judge_audits(results: MaskingResults) -> Iterator[Verdict]:
    """Give a verdict on each classifier that was audited, if any of its texts holds a number."""
    for cell in results.cells:
        if not cell.arm or cell.encoding or cell.test_arm != ORIGINAL:
            continue
        files = [paths.predictions_file(cell.folder, AUDIT, seed) for seed in cell.seeds]
        audited = [run.records for run in read_runs(files)]
        records = [rows[rows["has_number"]] for rows in audited]
        if records and not records[0].empty:
            setting = results.setting_of(cell).model_copy(update={"n": len(audited[0])})
            yield _judge(cell, records, setting)


def _judge(cell: Cell, records: list[pd.DataFrame], setting: Setting) -> Verdict:
    """Judge one classifier from its answers at each seed. The figures are of the deciding cause."""
    seeds = list(map(stored_answers, records))
    texts = records[0]["id"].str.partition("_")[0].factorize()[0]  # An id is a hash and a count.
    leaning = judge_leaning(seeds, texts)
    deciding = leaning.causes[leaning.deciding]
    changed, in_control = np.mean([changed_shares(x, leaning.deciding) for x in seeds], (0, 2))
    claim = LEANS if cell.arm == ORIGINAL else STILL_LEANS
    return Verdict(
        id=claim.id,
        study=cell.study,
        claim=claim.text,
        verdict=_RULINGS.get(leaning.verdict, "inconclusive"),
        audit=leaning.verdict,
        source=claim.source,
        model=cell.name,
        reference=leaning.deciding,
        metric="answers_changed",
        value=_rounded(100 * changed),
        reference_value=_rounded(100 * in_control),
        effect=_rounded(deciding.effect.value),
        low=_rounded(deciding.effect.low),
        high=_rounded(deciding.effect.high),
        p=_rounded(deciding.effect.p),
        mcnemar_p=None,
        groups=int(texts.max()) + 1,
        p_adjusted=_rounded(deciding.p_adjusted),
        family_size=len(CAUSES),
        rewrites=tuple(leaning.causes),
        setting=setting,
    )


def _rounded(figure: float) -> float | None:
    return round_for_json(round(figure, 9))
