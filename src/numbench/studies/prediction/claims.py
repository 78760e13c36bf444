"""The prediction study's claims, each stated before any result, and the findings on them."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.report.findings import Finding
from numbench.runs.claims import Claim, ClaimTest, Verdict
from numbench.scoring.gradings.numerals import WITHOUT_ENTITY
from numbench.studies.encoders.findings import Question, answer_question
from numbench.studies.prediction.results import PredictionResults
from numbench.text.numerals import LARGE


class _Comparison(NamedTuple):
    """A claim, the two methods and the metric that test it, and the corpora that it is made of."""

    claim: Claim
    model: str
    reference: str
    metric: str
    corpora: tuple[str, ...] = ()  # Empty for all.


_PAPER = "Sakamoto and Aizawa"
FINE_TUNING_HELPS = Claim("fine_tuning_helps", "Fine-tuning helps", _PAPER)
LOSS_NUM_HELPS = Claim("loss_num_lowers_mdae", "Loss_NUM lowers the errors", _PAPER)
_ON_SOME = Claim("loss_num_lowers_mdape", "Loss_NUM lowers the errors on SP and FT", _PAPER)
_NOT_ON_OTHERS = Claim(
    "loss_num_does_not_lower_mdape",
    "Loss_NUM does not lower the errors on WP and AT",
    _PAPER,
    expects_gain=False,
)
_FEWER_GROSS_ERRORS = Claim("reg_fewer_gross_errors", "REG makes fewer gross errors", _PAPER)
_BETTER_ON_LARGE = Claim(
    "reg_better_on_large", f"REG is better on large numerals ({LARGE:,} up)", _PAPER
)
_OF_THE_PAPER = (
    _Comparison(FINE_TUNING_HELPS, "cel", "mwp", "hit@1"),
    _Comparison(LOSS_NUM_HELPS, "ln", "cel", "mdae"),
    _Comparison(_ON_SOME, "ln", "cel", "mdape", corpora=("sp", "ft")),
    _Comparison(_NOT_ON_OTHERS, "ln", "cel", "mdape", corpora=("wp", "at")),
    _Comparison(_FEWER_GROSS_ERRORS, "reg", "cel", "off_by_2"),
    _Comparison(_BETTER_ON_LARGE, "reg", "cel", "lmae_large"),
)
CLAIMS = [comparison.claim for comparison in _OF_THE_PAPER]


def more_hits(method: str) -> _Comparison:
    claim = Claim(f"{method}_more_hits", f"{method} has more exact hits than cel")
    return _Comparison(claim, method, "cel", "hit@1")


def _smaller_errors(method: str, reference: str = "cel") -> _Comparison:
    text = f"{method} has smaller errors than {reference}"
    claim = Claim(f"{method}_smaller_errors_than_{reference}", text)
    return _Comparison(claim, method, reference, "lmae")


_OF_THE_HYBRID = (
    more_hits("hybrid"),
    _smaller_errors("hybrid_median", "reg"),
    _smaller_errors("hybrid_median", "cel_median"),
)
_QUESTIONS = (
    Question(
        "Does fine-tuning help a model to guess a hidden numeral?",
        [FINE_TUNING_HELPS],
        no="no, it harms",
    ),
    Question(
        "Does Loss_NUM, which weighs a miss by its size, bring the guesses nearer?",
        [LOSS_NUM_HELPS],
    ),
    Question(
        "Does regression make fewer gross errors than choosing from a vocabulary?",
        [_FEWER_GROSS_ERRORS],
    ),
    Question(
        "Does our hybrid, which can also copy from the text, guess better?",
        [more_hits("hybrid").claim],
    ),
)
_EXACT = ("hit@1", WITHOUT_ENTITY)


def plan_tests(results: PredictionResults) -> Iterator[ClaimTest]:
    """Plan each claim's test on each corpus and encoder that has both of its cells."""
    comparisons = [*_OF_THE_PAPER, *_OF_THE_HYBRID]
    for method in results.section.trained():
        comparisons += _against_cross_entropy(method.name)
    cells = {(cell.corpus, cell.name): cell for cell in results.cells}
    for claim, model, reference, metric, corpora in comparisons:
        for cell in results.cells:
            is_named = cell.corpus in corpora and cell.corpus in results.params.corpora
            rival = cells.get((cell.corpus, reference + cell.suffix))
            if cell.stem == model and rival and (is_named or not corpora):
                yield ClaimTest(claim, cell, rival, metric, cell.encoder)


def method_findings(results: PredictionResults, verdicts: list[Verdict]) -> Iterator[Finding]:
    """Answer the fixed questions, and one for each further method."""
    for question in [*_QUESTIONS, *_questions_on_further_methods(results)]:
        if own := question.answered_by(verdicts):
            pairs = {(verdict.model, verdict.reference) for verdict in own}
            others = [x for x in verdicts if (x.model, x.reference) in pairs and x not in own]
            yield answer_question(results, question, own, _warn_of_fewer_hits(others))


def _against_cross_entropy(method: str) -> list[_Comparison]:
    """Return the claims that any method is put to, but for those that are made of it already."""
    fixed = (*_OF_THE_PAPER, *_OF_THE_HYBRID)
    tested_on = {x.metric for x in fixed if (x.model, x.reference) == (method, "cel")}
    if method == "cel" or "hit@1" in tested_on:
        return []
    return [more_hits(method)] if tested_on else [more_hits(method), _smaller_errors(method)]


def _questions_on_further_methods(results: PredictionResults) -> Iterator[Question]:
    for method in results.section.trained():
        if _smaller_errors(method.name) in _against_cross_entropy(method.name):
            name = results.method_in_words(method.name)
            yield Question(
                f"Does the method {name} guess better than cross-entropy?",
                [more_hits(method.name).claim],
            )


def _warn_of_fewer_hits(verdicts: list[Verdict]) -> str:
    """Say so if a method that is asked about its errors pays for them in exact guesses."""
    outcomes = {verdict.outcome for verdict in verdicts if verdict.metric in _EXACT}
    return "it always guesses fewer numerals exactly" if outcomes == {"worse"} else ""
