"""A workspace's findings: a question, its answer in a sentence, and the figures behind that."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from numbench.config import claims as known
from numbench.config.decoder_cells import DECODERS, decoder_cells
from numbench.config.params import STUDIES
from numbench.io.escaping import escape_markdown
from numbench.report import one_more_guess
from numbench.report.agreement import HIGHER, LEVEL, LOWER, agreements
from numbench.report.audit import WHEN
from numbench.report.captions import list_out_of_date
from numbench.report.decoders import decoder_findings
from numbench.report.encodings import encoding_findings
from numbench.report.leaderboard import describe_leader, leaderboards
from numbench.report.results import Results
from numbench.report.skills import describe_best
from numbench.report.variants import describe_losses
from numbench.report.verdicts import (
    Verdict,
    answer_of,
    as_sentence,
    difference_of,
    in_brackets,
    tally,
)
from numbench.report.words import (
    METHODS,
    cell_in_words,
    corpus_in_words,
    encoder_in_words,
    metric_in_words,
)


class Finding(NamedTuple):
    """`section` is the part of the page that has the evidence."""

    section: str
    question: str
    answer: str
    details: str = ""


class _Question(NamedTuple):
    """What is asked, the claim that answers it, and how one of its verdicts is told."""

    text: str
    claim: str
    sentence: str
    no: str = "no, it is worse"

    def is_answered_by(self, verdict: Verdict) -> bool:
        """Whether a verdict is on this question's claim, whatever task it names at its end."""
        return self.claim in (verdict["claim"], verdict["claim"].rpartition(", in ")[0])


_AS_A_GAIN = {"better": "supported", "worse": "contradicted"}
_OTHER_SCORES = {
    "exact guesses": (("hit@1", known.WITHOUT_ENTITY), "more", "fewer"),
    "median errors in percent": (("mdape",), "smaller", "larger"),
    "log errors": (("lmae",), "smaller", "larger"),
    "log errors on large numerals": (("lmae_large",), "smaller", "larger"),
}
_CHANGED_NUMBERS = "How much is lost when only a problem's numbers change?"
_SCORES = "{encoder} scores {value}% ({metric}) "
_QUESTIONS = (
    _Question(
        "Does fine-tuning help a model to guess a hidden numeral?",
        known.FINE_TUNING_HELPS,
        "fine-tuning takes {encoder} from {reference}% exact guesses to {value}%",
        no="no, it harms",
    ),
    _Question(
        "Does Loss_NUM, which weighs a miss by its size, bring the guesses nearer?",
        known.LOSS_NUM_HELPS,
        "the median error of {encoder} is {value} with Loss_NUM and {reference} with cross-entropy",
    ),
    _Question(
        "Does regression make fewer gross errors than choosing from a vocabulary?",
        known.FEWER_GROSS_ERRORS,
        "{encoder} is wrong by two digits or more in {value}% of its guesses with regression, and "
        "in {reference}% with cross-entropy",
    ),
    _Question(
        "Does our hybrid, which can also copy from the text, guess better?",
        known.HYBRID_GAINS,
        "{encoder} guesses {value}% exactly with the hybrid and {reference}% with cross-entropy",
    ),
    _Question(
        "Does training with the numbers masked give a better model?",
        known.MASKING_HELPS,
        _SCORES + "when trained on masked text, and {reference}% when trained on the original",
    ),
    _Question(
        "Does the task need its numbers?",
        known.NEEDED,
        _SCORES + "when trained and tested with them, and {reference}% without",
        no="no, it does better without them",
    ),
    _Question(
        "Does a trained classifier lean on numbers?",
        known.LEANS,
        "{encoder} changes its answer for {value}% of the texts that hold one when {rewrite}, and "
        "for {reference}% in the control",
        no="no",
    ),
    _Question(
        "Does a classifier still lean after training on rewritten numbers?",
        known.STILL_LEANS,
        "{encoder}, {trained}, changes its answer for {value}% of the texts that hold a number "
        "when {rewrite}, and for {reference}% in the control",
        no="no",
    ),
    _Question(
        "Does a model do worse on numbers larger than those it was trained on?",
        known.BEYOND,
        _SCORES + "within the range of its training, and {reference}% beyond it",
        no="no, it does better",
    ),
)


def findings(results: Results, claims: list[Verdict]) -> list[Finding]:
    """One for each question that has an answer; then the papers' figures, and what is missing."""
    found = [Finding(DECODERS, *told) for told in decoder_findings(results, claims)]
    found += [
        Finding("skills", "Which model has the best number skills?", *describe_best(results)),
        Finding("problems", _CHANGED_NUMBERS, *describe_losses(results)),
    ]
    for board in leaderboards(results):
        asked = f"Which model {'writes' if board.is_written else 'guesses'} hidden numerals best?"
        found.append(Finding("leaderboard", asked, *describe_leader(results, board)))
    found += [Finding("encodings", *told) for told in encoding_findings(results, claims)]
    for question in _questions(results):
        if verdicts := [claim for claim in claims if question.is_answered_by(claim)]:
            found.append(_answer(results, question, verdicts, claims))
    out_of_date = list_out_of_date(results, results.cells_in(*STUDIES))
    found += [
        Finding("papers", "Do the papers' figures reproduce?", *_against_the_papers(results)),
        Finding("papers", one_more_guess.QUESTION, *one_more_guess.weigh_hypothesis(results)),
        Finding("", "Not run.", _not_run(results)),
        Finding("", "Out of date.", out_of_date and f"{out_of_date}."),
    ]
    return [finding for finding in found if finding.answer]


def as_markdown(found: list[Finding]) -> str:
    """A list with a line for each answer, and one below it for the details. The docs quote it."""
    return "".join(
        f"- **{escape_markdown(question)}** {escape_markdown(answer)}\n"
        + (f"  {escape_markdown(details)}\n" if details else "")
        for _, question, answer, details in found
    )


def _questions(results: Results) -> Iterator[_Question]:
    """The fixed ones, and one for each further method of the prediction study."""
    yield from _QUESTIONS
    study = results.params.prediction
    for _, method, _ in study.trained():
        if len(known.against_cross_entropy(method)) > 1:
            name = method if method in study.own_methods else METHODS[method]
            yield _Question(
                f"Does the method {name} guess better than cross-entropy?",
                known.more_hits(method),
                "{encoder} guesses {value}% exactly with it and {reference}% with cross-entropy",
            )


def _answer(
    results: Results, question: _Question, verdicts: list[Verdict], claims: list[Verdict]
) -> Finding:
    """Answer a question. For a method of guessing numerals, add how it does on other scores."""
    answer = tally(results, verdicts, no=question.no)
    details = []
    compared = {
        (x["model"], x["reference"]) for x in verdicts if x["setting"]["study"] == "prediction"
    }
    others = [x for x in claims if (x["model"], x["reference"]) in compared and x not in verdicts]
    for score, (metrics, *words) in _OTHER_SCORES.items():
        if found := [
            x | {"verdict": _AS_A_GAIN.get(x["outcome"], "inconclusive")}
            for x in others
            if x["metric"] in metrics
        ]:
            details.append(f"Its {score} are {tally(results, found, *words)}.")
            if (
                "hit@1" in metrics
                and len(found) > 1
                and all(x["outcome"] == "worse" for x in found)
            ):
                answer += "; it guesses fewer numerals exactly in every test"
    details += [_tell(results, question, one) for one in _quoted(results, verdicts)]
    study = verdicts[0]["setting"]["study"]
    return Finding(study, question.text, as_sentence(answer, verdicts), " ".join(details))


def _quoted(results: Results, verdicts: list[Verdict]) -> list[Verdict]:
    """One for and one against, where there are any, and otherwise a level or undecided one.

    The size of an effect has no say: real and whole corpora come first, and then large ones.
    """

    def standing(verdict: Verdict) -> tuple[bool, int, int]:
        setting = verdict["setting"]
        marks = results.marks(setting["study"], setting["corpus"])
        return "generated" in marks, len(marks), -setting["n"]

    firsts: dict[str, Verdict] = {}
    for verdict in sorted(verdicts, key=standing):
        firsts.setdefault(answer_of(verdict), verdict)
    decided = [firsts[key] for key in ("supported", "contradicted") if key in firsts]
    return decided or [firsts.get("level") or firsts["inconclusive"]]


def _tell(results: Results, question: _Question, verdict: Verdict) -> str:
    """One sentence: where, what was measured, and the difference with its interval."""
    study, corpus, alias = (verdict["setting"][key] for key in ("study", "corpus", "encoder"))
    cells = {cell.name: cell for cell in results.cells(study, corpus)}
    show = difference_of(verdict).show
    sentence = question.sentence.format(
        encoder=encoder_in_words(results, study, alias),
        metric=metric_in_words(verdict["metric"]),
        value=show(verdict["value"]),
        reference=show(verdict["reference_value"]),
        trained=cell_in_words(results, cells[verdict["model"]], " and "),
        rewrite=WHEN.get(verdict["reference"]),
    )
    where = corpus_in_words(results, study, corpus)
    if verdict["metric"] != known.WITHOUT_ENTITY:
        return f"On {where}, {sentence} {in_brackets(verdict)}."
    model, reference = (results.metrics(cells[verdict[key]]) for key in ("model", "reference"))
    return (
        f"On {where}, {sentence} {in_brackets(verdict)}. That leaves out the 39 of the undecoded "
        f"HTML entity &#39;. With it, as in the tables, it is {model['hit@1']:.1f}% against "
        f"{reference['hit@1']:.1f}%."
    )


def _against_the_papers(results: Results) -> tuple[str, str]:
    counts = Counter(agreement.reading for agreement in agreements(results))
    if not (total := counts[LEVEL] + counts[HIGHER] + counts[LOWER]):
        return "", ""
    return (
        f"Our 95% interval holds the paper's figure for {counts[LEVEL]} of {total}; ours is higher "
        f"for {counts[HIGHER]} and lower for {counts[LOWER]}.",
        "The papers used base-sized encoders and whole corpora.",
    )


def _not_run(results: Results) -> str:
    sentences = []
    for study in STUDIES:
        for corpus in results.corpora(study):
            cells = [cell for cell in results.cells_in(study) if cell.corpus == corpus]
            models = [cell for cell in cells if not (cell.is_baseline or cell.is_median)]
            if names := [cell.name for cell in models if not cell.has_been_run]:
                listed = "every model" if len(names) == len(models) else ", ".join(names)
                sentences.append(f"{results.title(corpus)}: {listed}.")
    for trial, cells in decoder_cells(results.params).items():
        if names := [cell.name for cell in cells if not cell.has_been_run]:
            sentences.append(f"{trial.name}: {', '.join(names)}.")
    return " ".join(sentences)
