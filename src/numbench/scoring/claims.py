"""The one rule that judges every claim.

A claim is supported if the paired difference lies in its direction with p below 0.05 after Holm's
correction over all of a workspace's claims. It is contradicted if the difference lies as clearly in
the other direction, and inconclusive otherwise or if it rests on too few passages.
"""

import math
from collections.abc import Iterator
from typing import Any

import pyarrow.parquet as pq
from tqdm import tqdm

from numbench.config.cells import Cell, cells_by_corpus
from numbench.config.claims import CLAIMS, FEWEST_GROUPS, Claim, Contrast
from numbench.config.params import Params
from numbench.io.records import read_corpus_record
from numbench.io.stored import read_runs
from numbench.scoring.bootstrap import ALPHA
from numbench.scoring.paired import Difference, differences, holm
from numbench.scoring.summary import round_for_json

_DRAWS = 10_000  # The least p-value must survive the correction.


def judge_claims(params: Params) -> list[dict[str, Any]]:
    """One record for each claim, corpus and encoder whose two cells have been run."""
    tested = [
        test
        for cells in tqdm(cells_by_corpus(params).values(), "claims", delay=3)
        for test in _test_corpus(params, cells)
    ]
    tested.sort(key=lambda test: [claim.text for claim in CLAIMS].index(test[0].text))
    adjusted = holm([difference.p for _, _, difference in tested])
    return [_record(*test, p) for test, p in zip(tested, adjusted, strict=True)]


def verdict(difference: Difference, adjusted_p: float, expects_gain: bool) -> str:
    """Apply the rule: supported, contradicted or inconclusive."""
    if adjusted_p >= ALPHA or difference.effect == 0 or difference.groups < FEWEST_GROUPS:
        return "inconclusive"
    return "supported" if difference.is_gain == expects_gain else "contradicted"


def _test_corpus(params: Params, cells: list[Cell]) -> Iterator[tuple[Claim, Cell, Difference]]:
    """Test each claim that applies to these cells' corpus, with each encoder."""
    study, corpus = cells[0].study, cells[0].corpus
    about, by_name = read_corpus_record(study, corpus), {cell.name: cell for cell in cells}
    run = {name for name, cell in by_name.items() if cell.has_been_run}
    wanted = [
        (claim, Contrast(model + suffix, reference + suffix, metric))
        for claim in CLAIMS
        if _applies(claim, params, study, corpus, about)
        for model, reference, metric in [claim.contrast]
        for suffix in dict.fromkeys(cell.suffix for cell in cells)
        if {model + suffix, reference + suffix} <= run
    ]
    if not wanted:
        return
    claims, contrasts = zip(*wanted, strict=True)
    names = dict.fromkeys(name for contrast in contrasts for name in contrast[:2])
    models = {name: read_runs(by_name[name].files) for name in names}
    found = differences(models, contrasts, about.get("positive"), _DRAWS)
    for claim, difference in zip(claims, found, strict=True):
        if not math.isnan(difference.effect):
            yield claim, by_name[difference.contrast.model], difference


def _applies(claim: Claim, params: Params, study: str, corpus: str, about: dict[str, Any]) -> bool:
    has_questions = about.get("content") == "questions"
    if study == "masking":
        is_transfer = corpus in params.masking.transfers
        return claim.kind == (
            "transfer" if is_transfer else "questions" if has_questions else "classification"
        )
    if study == "extrapolation":
        return claim.kind == study and (claim.contrast.metric == "em") == has_questions
    is_named = corpus in claim.corpora and corpus in params.corpora
    return claim.kind == study and (is_named or not claim.corpora)


def _record(claim: Claim, cell: Cell, difference: Difference, adjusted_p: float) -> dict[str, Any]:
    """A claim's entry in claims.json."""
    about = read_corpus_record(cell.study, cell.corpus)
    figures = {name: value for name, value in vars(difference).items() if name != "contrast"}
    return {
        "claim": claim.text,
        "verdict": verdict(difference, adjusted_p, claim.expects_gain),
        "source": claim.source,
        **difference.contrast._asdict(),
        **{
            name: None if value is None else round_for_json(value)
            for name, value in figures.items()
        },
        "groups": difference.groups,
        "p_adjusted": round_for_json(adjusted_p),
        "setting": {
            "study": cell.study,
            "corpus": cell.corpus,
            "note": about["note"],
            "generated": about["generated"],
            "n": pq.read_metadata(cell.files[0]).num_rows,
            "encoder": cell.encoder,
            "seeds": len(cell.seeds),
        },
    }
