"""Answer a question from the verdicts on its claims, and quote one or two of them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from numbench.audit.wording import WHEN
from numbench.report.findings import Finding
from numbench.report.verdicts import as_sentence, cells_of, difference_of, in_brackets, tally
from numbench.runs.claims import Claim, Verdict
from numbench.scoring.gradings import label_of
from numbench.scoring.gradings.numerals import WITHOUT_ENTITY
from numbench.studies.encoders.results import EncoderResults


class Question(NamedTuple):
    """What is asked, the claims that answer it, and how one of their verdicts is told."""

    text: str
    claims: Collection[Claim]
    sentence: str
    no: str = "no, it is worse"

    def answered_by(self, verdicts: list[Verdict]) -> list[Verdict]:
        ids = {claim.id for claim in self.claims}
        return [verdict for verdict in verdicts if verdict.id in ids]


def answer_question(
    results: EncoderResults,
    question: Question,
    verdicts: list[Verdict],
    warning: str = "",
    details: Sequence[str] = (),
) -> Finding:
    """Count a question's verdicts. `warning` ends the answer, and `details` precede the quotes."""
    workspace = results.workspace
    answer = as_sentence(workspace, tally(workspace, verdicts, no=question.no) + warning, verdicts)
    quotes = [_quote(results, question, verdict) for verdict in _to_quote(results, verdicts)]
    return Finding(results.study, question.text, answer, " ".join([*details, *quotes]))


def _to_quote(results: EncoderResults, verdicts: list[Verdict]) -> list[Verdict]:
    """Choose one for and one against, where there are any, and else a level or undecided one.

    The size of an effect has no say: real and whole corpora come first, and then large ones.
    """

    def standing(verdict: Verdict) -> tuple[bool, int, int]:
        marks = results.marks(verdict.setting.corpus)
        return "generated" in marks, len(marks), -verdict.setting.n

    firsts: dict[str, Verdict] = {}
    for verdict in sorted(verdicts, key=standing):
        firsts.setdefault(verdict.answer, verdict)
    decided = [firsts[key] for key in ("supported", "contradicted") if key in firsts]
    return decided or [firsts.get("level") or firsts["inconclusive"]]


def _quote(results: EncoderResults, question: Question, verdict: Verdict) -> str:
    """Tell a verdict in one sentence: where, what was measured, and the difference."""
    cells, show = cells_of(results.workspace, verdict), difference_of(verdict).show
    sentence = question.sentence.format(
        encoder=results.encoder_in_words(verdict.setting.encoder),
        metric=label_of(verdict.metric).words,
        value=show(verdict.value),
        reference=show(verdict.reference_value),
        trained=results.cell_in_words(cells[0], " and "),
        rewrite=WHEN.get(verdict.reference),
    )
    told = f"On {results.place_of(cells[0]).words}, {sentence} {in_brackets(verdict)}."
    if verdict.metric != WITHOUT_ENTITY:
        return told
    model, reference = map(results.metrics, cells)
    return (
        f"{told} That leaves out the 39 of the undecoded HTML entity &#39;. With it, as in the "
        f"tables, it is {model['hit@1']:.1f}% against {reference['hit@1']:.1f}%."
    )
