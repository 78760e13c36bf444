"""The masking study's claims, each stated before any result, and the findings on them."""

from collections.abc import Iterator

from numbench.report.findings import Finding
from numbench.runs.claims import Claim, ClaimTest, Verdict
from numbench.studies.encoders.findings import Question, answer_question
from numbench.studies.masking.audits import LEANS, STILL_LEANS
from numbench.studies.masking.results import ArmResults, MaskingResults

_PAPER = "Pei, Shi and Yang"
_HELPS = "Training on masked text beats training on the original"
_IN_CLASSIFICATION = Claim("masking_helps_classification", f"{_HELPS}, in classification", _PAPER)
_IN_TRANSFER = Claim("masking_helps_transfer", f"{_HELPS}, in transfer", _PAPER)
_IN_QA = Claim("masking_helps_qa", f"{_HELPS}, in QA", _PAPER)
_NEEDED = Claim("numbers_needed", "A model trained and tested without numbers does worse")
CLAIMS = (_IN_CLASSIFICATION, _IN_TRANSFER, _IN_QA, _NEEDED)

_QUESTIONS = (
    Question(
        "Does training with the numbers masked give a better model?",
        [_IN_CLASSIFICATION, _IN_TRANSFER, _IN_QA],
    ),
    Question("Does the task need its numbers?", [_NEEDED], no="no, it does better without them"),
    Question("Does a trained classifier lean on numbers?", [LEANS], no="no"),
    Question(
        "Does a classifier still lean after training on rewritten numbers?", [STILL_LEANS], no="no"
    ),
)


def plan_tests(results: MaskingResults) -> Iterator[ClaimTest]:
    """Plan the paper's claim for each of its three kinds of test, and then ours."""
    corpora = results.section.corpora
    metrics = {corpus: "f1" if results.has_questions(corpus) else "accuracy" for corpus in corpora}
    labelled = {corpus: "accuracy" for corpus in corpora if not results.has_questions(corpus)}
    with_questions = {corpus: "f1" for corpus in corpora if results.has_questions(corpus)}
    transfers = dict.fromkeys(results.section.transfers, "f1")
    yield from arm_tests(results, _IN_CLASSIFICATION, "mask_on_num", "num_on_num", labelled)
    yield from arm_tests(results, _IN_TRANSFER, "mask_on_num", "num_on_num", transfers)
    yield from arm_tests(results, _IN_QA, "mask_on_num", "num_on_num", with_questions)
    yield from arm_tests(results, _NEEDED, "num_on_num", "mask_on_mask", metrics)


def arm_tests(
    results: ArmResults, claim: Claim, model: str, reference: str, metrics: dict[str, str]
) -> Iterator[ClaimTest]:
    """Plan a claim's test for each encoder that has both cells. `metrics` is by corpus."""
    for corpus, metric in metrics.items():
        cells = {cell.name: cell for cell in results.cells_on(corpus)}
        for cell in cells.values():
            if cell.stem == model and (rival := cells.get(reference + cell.suffix)):
                yield ClaimTest(claim, cell, rival, metric, cell.encoder)


def findings(results: MaskingResults, verdicts: list[Verdict]) -> Iterator[Finding]:
    for question in _QUESTIONS:
        if own := question.answered_by(verdicts):
            yield answer_question(results, question, own)
