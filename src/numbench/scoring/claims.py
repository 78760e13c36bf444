"""The claims that are put to the test, and the one rule that judges them all.

A claim names two cells and a metric. It is supported if the paired difference lies in its direction
with p below 0.05 after Holm's correction over all of a workspace's claims, contradicted if it lies
as clearly in the other, and inconclusive otherwise or if it rests on too few passages.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

from numbench.scoring.bootstrap import ALPHA
from numbench.scoring.metrics import LARGE
from numbench.scoring.paired import Contrast, Difference, differences, holm
from numbench.scoring.stored import cells_by_corpus, read_about, read_runs
from numbench.scoring.summary import plain
from numbench.workspace.cells import Cell
from numbench.workspace.params import Params

_DRAWS = 10_000  # The least p-value must survive the correction.
FEWEST_GROUPS = 20  # With fewer, the bootstrap is too sure of itself.
SAKAMOTO, PEI, OURS = "Sakamoto and Aizawa", "Pei, Shi and Yang", "numbench"


@dataclass(frozen=True)
class Claim:
    text: str
    source: str
    kind: str  # prediction, classification, transfer, questions or extrapolation
    contrast: Contrast
    corpora: tuple[str, ...] = ()  # Empty for all of its kind.
    expects_gain: bool = True


def _numerals(text: str, source: str, *contrast: str, **scope: Any) -> Claim:
    return Claim(text, source, "prediction", Contrast(*contrast), **scope)


def _masked_training(task: str, kind: str, metric: str) -> Claim:
    text = f"Training on masked text beats training on the original, in {task}"
    return Claim(text, PEI, kind, Contrast("mask_on_num", "num_on_num", metric))


HYBRID_GAINS = "hybrid has more exact hits than cel"
_ON_SOME = "Loss_NUM lowers the errors on SP and FT"
_NOT_ON_OTHERS = "Loss_NUM does not lower the errors on WP and AT"
_LEANS = "The model leans on numbers: it does worse when they are masked throughout"
_BEYOND = "The model does worse on numbers above those it was trained on"
CLAIMS = [
    _numerals("Fine-tuning helps", SAKAMOTO, "cel", "mwp", "hit@1"),
    _numerals("Loss_NUM lowers the errors", SAKAMOTO, "ln", "cel", "mdae"),
    _numerals(_ON_SOME, SAKAMOTO, "ln", "cel", "mdape", corpora=("sp", "ft")),
    _numerals(
        _NOT_ON_OTHERS, SAKAMOTO, "ln", "cel", "mdape", corpora=("wp", "at"), expects_gain=False
    ),
    _numerals("REG makes fewer gross errors", SAKAMOTO, "reg", "cel", "off_by_2"),
    _numerals(
        f"REG is better on large numerals ({LARGE:,} up)", SAKAMOTO, "reg", "cel", "lmae_large"
    ),
    _masked_training("classification", "classification", "accuracy"),
    _masked_training("transfer", "transfer", "f1"),
    _masked_training("QA", "questions", "f1"),
    Claim(_LEANS, OURS, "classification", Contrast("num_on_num", "mask_on_mask", "accuracy")),
    Claim(_LEANS, OURS, "questions", Contrast("num_on_num", "mask_on_mask", "f1")),
    Claim(_BEYOND, OURS, "extrapolation", Contrast("num_on_num", "num_on_beyond", "accuracy")),
    Claim(_BEYOND, OURS, "extrapolation", Contrast("num_on_num", "num_on_beyond", "em")),
    _numerals(HYBRID_GAINS, OURS, "hybrid", "cel", "hit@1"),
    _numerals("hybrid_median has smaller errors than reg", OURS, "hybrid_median", "reg", "lmae"),
    _numerals(
        "hybrid_median has smaller errors than cel_median",
        OURS,
        "hybrid_median",
        "cel_median",
        "lmae",
    ),
]


def judge_claims(params: Params) -> list[dict[str, Any]]:
    """One record for each claim, corpus and encoder whose two cells have been run."""
    tested = [
        each
        for cells in tqdm(cells_by_corpus(params).values(), "claims", delay=3)
        for each in _test_corpus(params, cells)
    ]
    tested.sort(key=lambda each: [claim.text for claim in CLAIMS].index(each[0].text))
    adjusted = holm([difference.p for _, _, difference in tested])
    return [_record(*each, p) for each, p in zip(tested, adjusted, strict=True)]


def verdict(difference: Difference, adjusted_p: float, expects_gain: bool) -> str:
    if adjusted_p >= ALPHA or difference.effect == 0 or difference.groups < FEWEST_GROUPS:
        return "inconclusive"
    return "supported" if difference.is_gain == expects_gain else "contradicted"


def _test_corpus(params: Params, cells: list[Cell]) -> Iterator[tuple[Claim, Cell, Difference]]:
    study, corpus = cells[0].study, cells[0].corpus
    about, by_name = read_about(study, corpus), {cell.name: cell for cell in cells}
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
    models = {name: read_runs(by_name[name]) for name in names}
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
    about = read_about(cell.study, cell.corpus)
    figures = {name: value for name, value in vars(difference).items() if name != "contrast"}
    return {
        "claim": claim.text,
        "verdict": verdict(difference, adjusted_p, claim.expects_gain),
        "source": claim.source,
        **difference.contrast._asdict(),
        **{name: None if value is None else plain(value) for name, value in figures.items()},
        "groups": difference.groups,
        "p_adjusted": plain(adjusted_p),
        "setting": {
            "study": cell.study,
            "corpus": cell.corpus,
            "note": about["note"],
            "generated": about["generated"],
            "n": about["examples"]["test"],
            "encoder": cell.encoder,
            "seeds": len(cell.seeds),
        },
    }
