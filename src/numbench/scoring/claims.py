"""The one rule that judges every claim on two cells.

A claim is supported if the paired difference lies in its direction with p below 0.05 after Holm's
correction within its family: the tests of the same two cells, with one encoder. It is contradicted
if the difference lies as clearly in the other direction, and inconclusive otherwise or if it rests
on too few passages. The outcome says what was found, whatever was claimed, and tells two cells that
are level from two on which the test is undecided.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any, NamedTuple

from tqdm import tqdm

from numbench.config.cells import Cell, cells_by_corpus
from numbench.config.claims import (
    CLAIMS,
    WITHOUT_ENTITY,
    Claim,
    Contrast,
    against_cross_entropy,
    decoder_claim,
    encoding_claim,
)
from numbench.config.decoder_cells import Trial, decoder_cells
from numbench.config.decoders import PLAIN_LOSS
from numbench.config.params import Params
from numbench.config.studies import has_arms
from numbench.io.records import read_corpus_record
from numbench.io.runs import read_runs
from numbench.scoring.corpus_grading import grading_of_corpus
from numbench.scoring.gradings import metrics_of
from numbench.scoring.metric import Grading, counts_of, of_twice_the_length
from numbench.scoring.paired import Difference, differences, draws_for, holm
from numbench.scoring.stored_audits import judge_stored_audit
from numbench.scoring.summary import round_for_json

_FIGURES = ("value", "reference_value", "effect", "low", "high", "p", "mcnemar_p")
_MASKING_CLAIMS = {"labels": "classification", "spans": "questions"}  # By the corpus's grading.


class _Test(NamedTuple):
    """A claim, and the two cells that it is tested on."""

    claim: Claim
    model: Cell
    reference: Cell
    body: str | None  # The encoder or the decoder's model that both cells have.
    setting: Callable[[Cell], dict[str, Any]]

    @property
    def family(self) -> tuple[str, str | None]:
        return self.claim.family, self.body


def judge_claims(params: Params) -> list[dict[str, Any]]:
    """One record for each claim, corpus and encoder whose cells have been run; then the audits.

    A family is all the tests that params.yaml asks for. One that is not run yet counts with p = 1.
    """
    corpora = list(cells_by_corpus(params).values())
    planned = [list(_planned_tests(params, cells)) for cells in corpora]
    planned += [list(_decoder_tests(params, *each)) for each in decoder_cells(params).items()]
    sizes = Counter(test.family for tests in planned for test in tests)
    found: dict[_Test, tuple[Contrast, Difference]] = {}
    for tests in tqdm(planned, "claims", delay=3):
        run = [test for test in tests if test.model.has_been_run and test.reference.has_been_run]
        for draws, alike in groupby(run, lambda test: draws_for(sizes[test.family])):
            found.update(_test_corpus(list(alike), draws))
    adjusted: dict[_Test, float] = {}
    for family, size in sizes.items():
        members = [test for test in found if test.family == family]
        p_values = [found[test][1].p for test in members] + [1.0] * (size - len(members))
        adjusted.update(zip(members, holm(p_values), strict=False))
    order = list(dict.fromkeys(claim.text for claim in [*CLAIMS, *(x.claim for x in found)]))
    records = [
        _record(test, *found[test], adjusted[test], sizes[test.family])
        for test in sorted(found, key=lambda test: order.index(test.claim.text))
    ]
    audits = ((cell, judge_stored_audit(cell)) for cells in corpora for cell in cells)
    return records + [found | {"setting": _setting(cell)} for cell, found in audits if found]


def verdict(difference: Difference, adjusted_p: float, expects_gain: bool) -> str:
    """Apply the rule: supported, contradicted or inconclusive."""
    if difference.outcome(adjusted_p) in ("level", "undecided"):
        return "inconclusive"
    return "supported" if difference.is_gain == expects_gain else "contradicted"


def _planned_tests(params: Params, cells: list[Cell]) -> Iterator[_Test]:
    """Each claim that applies to these cells' corpus, with each encoder; then the encodings'."""
    study, corpus = cells[0].study, cells[0].corpus
    grading, by_name = grading_of_corpus(study, corpus), {cell.name: cell for cell in cells}
    methods = [name for _, name, _ in params.prediction.trained(corpus) if name != "cel"]
    for claim in [*CLAIMS, *(x for method in methods for x in against_cross_entropy(method))]:
        if _applies(claim, params, study, corpus, grading):
            for suffix in dict.fromkeys(cell.suffix for cell in cells):
                model, reference = (by_name.get(name + suffix) for name in claim.contrast[:2])
                if model and reference:
                    yield _Test(claim, model, reference, model.encoder, _setting)
    for cell in cells:
        if cell.encoding and not cell.is_median:
            default = cell.without_encoding(cell.method)
            claim = encoding_claim(cell.encoding, Contrast(cell.method, default, grading.headline))
            yield _Test(claim, cell, by_name[default + cell.suffix], cell.encoder, _setting)


def _decoder_tests(params: Params, trial: Trial, cells: list[Cell]) -> Iterator[_Test]:
    """Each is judged on exact answers: a loss on its errors too, an encoding on longer numbers."""
    about, by_name = trial.about, {cell.method: cell for cell in cells}
    exact, error = (
        ("hit@1", "lmae") if about.get("grading") == "numerals" else ("exact", "log_error")
    )
    body = params.decoders.model_of(trial.task).model_dump_json()
    tested = next(filter(None, (read_runs(cell.files[:1]) for cell in cells)), [])
    has_longer = any(of_twice_the_length(run) is not None for run in tested)

    def setting(cell: Cell) -> dict[str, Any]:
        return {**trial._asdict(), **_sizes(cell), "note": about["note"]}

    for cell in cells:
        if reference := params.decoders.reference_of(trial.task, cell.method):
            loss, _, encoding = cell.method.partition("_")
            metrics = [exact] if loss == PLAIN_LOSS else [exact, error]
            if has_longer and encoding != reference.partition("_")[2]:
                metrics.append("exact_longer")
            for metric in metrics:
                claim = decoder_claim(Contrast(cell.method, reference, metric))
                yield _Test(claim, cell, by_name[reference], body, setting)


def _test_corpus(
    tests: list[_Test], draws: int
) -> Iterator[tuple[_Test, tuple[Contrast, Difference]]]:
    """Run tests of one corpus. One whose metric is undefined there is left out.

    Guessing the 39 of an undecoded `&#39;` shows nothing of numbers, so it decides no verdict.
    """
    cells = dict.fromkeys(cell for test in tests for cell in (test.model, test.reference))
    models = {cell.name: read_runs(cell.files) for cell in cells}
    known = metrics_of(next(iter(models.values()))[0])
    renamed = {"hit@1": WITHOUT_ENTITY} if WITHOUT_ENTITY in known else {}
    tests = [test for test in tests if test.claim.contrast.metric in known]
    contrasts = [
        Contrast(test.model.name, test.reference.name, renamed.get(metric, metric))
        for test in tests
        for metric in [test.claim.contrast.metric]
    ]
    found = differences(models, contrasts, draws)
    for test, contrast, difference in zip(tests, contrasts, found, strict=True):
        if not math.isnan(difference.effect):
            yield test, (contrast, difference)


def _applies(claim: Claim, params: Params, study: str, corpus: str, grading: Grading) -> bool:
    """Whether a claim is made of this corpus in this study."""
    if study == "masking":  # Its paper makes a claim for each of three kinds of test.
        is_transfer = corpus in params.masking.transfers
        return claim.kind == ("transfer" if is_transfer else _MASKING_CLAIMS[grading.name])
    if has_arms(study):
        return claim.kind == study and claim.contrast.metric == grading.headline
    is_named = corpus in claim.corpora and corpus in params.corpora
    return claim.kind == study and (is_named or not claim.corpora)


def _record(
    test: _Test, contrast: Contrast, difference: Difference, adjusted_p: float, size: int
) -> dict[str, Any]:
    """A claim's entry in claims.json."""
    figures = {name: getattr(difference, name) for name in _FIGURES}
    return {
        "claim": test.claim.text,
        "verdict": verdict(difference, adjusted_p, test.claim.expects_gain),
        "outcome": difference.outcome(adjusted_p),
        "source": test.claim.source,
        **contrast._asdict(),
        **{
            name: None if value is None else round_for_json(value)
            for name, value in figures.items()
        },
        "groups": difference.groups,
        "p_adjusted": round_for_json(adjusted_p),
        "family_size": size,
        "setting": test.setting(test.model),
    }


def _setting(cell: Cell) -> dict[str, Any]:
    about = read_corpus_record(cell.study, cell.corpus)
    marks = {"note": about["note"], "generated": about["generated"], "encoder": cell.encoder}
    return _sizes(cell) | marks


def _sizes(cell: Cell) -> dict[str, Any]:
    count = counts_of(read_runs(cell.files[:1])[0])["n"]
    return {"study": cell.study, "corpus": cell.corpus, "n": count, "seeds": len(cell.seeds)}
