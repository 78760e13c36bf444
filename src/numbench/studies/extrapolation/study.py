"""The extrapolation study: its one claim, on the cells and tables that the masking study has."""

from collections.abc import Iterator

from numbench.report.findings import Finding
from numbench.runs.claims import Claim, ClaimTest, Verdict
from numbench.studies.encoders.checks import refuse_audit_samples, validate_encodings
from numbench.studies.encoders.findings import Question, answer_question
from numbench.studies.encoders.results import score_with_encoders
from numbench.studies.masking.answers import answered_sets, label_confusions
from numbench.studies.masking.claims import arm_tests
from numbench.studies.masking.params import ArmSection
from numbench.studies.masking.results import ArmResults
from numbench.studies.masking.study import check_arms
from numbench.studies.masking.tables import ArmTables
from numbench.studies.study import Study

_BEYOND = Claim("worse_beyond", "The model does worse on numbers above those it was trained on")
_QUESTION = Question(
    "Does a model do worse on numbers larger than those it was trained on?",
    [_BEYOND],
    no="no, it does better",
)
_TABLES = ArmTables(
    section="Outside the training range",
    heading="Trained on one range of numbers and tested outside it",
    answer_metrics=("em", "f1"),
)


def check(results: ArmResults) -> None:
    check_arms(results)
    refuse_audit_samples(results)


def plan_tests(results: ArmResults) -> Iterator[ClaimTest]:
    metrics = {corpus: results.grading(corpus).headline for corpus in results.corpora}
    return arm_tests(results, _BEYOND, "num_on_num", "num_on_beyond", metrics)


def findings(results: ArmResults, verdicts: list[Verdict]) -> list[Finding]:
    return [answer_question(results, _QUESTION, verdicts)] if verdicts else []


STUDY = Study(
    ArmResults,
    parameters=ArmSection,
    check=check,
    validate=validate_encodings,
    score=score_with_encoders,
    claims=[_BEYOND],
    tests=plan_tests,
    findings=findings,
    sections=_TABLES.sections,
    plots=label_confusions,
    examples=answered_sets,
    place_on_page=6,
)
