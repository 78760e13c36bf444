"""Answer a question on encoders from the verdicts on its claims."""

from collections.abc import Collection
from typing import NamedTuple

from numbench.report.answers import answer_from
from numbench.report.findings import Finding
from numbench.runs.claims import Claim, Verdict
from numbench.studies.encoders.results import EncoderResults


class Question(NamedTuple):
    """What is asked, the claims that answer it, and the words for a contradicted one."""

    text: str
    claims: Collection[Claim]
    no: str = "no, it is worse"

    def answered_by(self, verdicts: list[Verdict]) -> list[Verdict]:
        ids = {claim.id for claim in self.claims}
        return [verdict for verdict in verdicts if verdict.id in ids]


def answer_question(
    results: EncoderResults, question: Question, verdicts: list[Verdict], remark: str = ""
) -> Finding:
    """Count a question's verdicts, and quote one.

    The size of an effect has no say in which: real and whole corpora come first, then large ones.
    """

    def standing(verdict: Verdict) -> tuple[bool, int, int]:
        marks = results.marks(verdict.setting.corpus)
        return "generated" in marks, len(marks), -verdict.setting.n

    trusted_first = sorted(verdicts, key=standing)
    return answer_from(results.workspace, question.text, trusted_first, question.no, remark)
