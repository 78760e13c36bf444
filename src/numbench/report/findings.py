"""A workspace's findings: a question, its answer, and a sentence with a figure to quote."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from numbench.config import claims as known
from numbench.config.cells import Cell
from numbench.config.params import STUDIES
from numbench.io.escaping import escape_markdown
from numbench.report.agreement import HIGHER, LEVEL, LOWER, agreements
from numbench.report.audit import WHEN
from numbench.report.captions import list_out_of_date
from numbench.report.encodings import warn_of_given_answers
from numbench.report.leaderboard import Leaderboard, leaderboards
from numbench.report.results import OUT_OF_DATE, Results
from numbench.report.skills import describe_best
from numbench.report.table import Figure
from numbench.report.variants import describe_losses
from numbench.report.words import cell_in_words, corpus_in_words, encoder_in_words, metric_in_words

Verdict = dict[str, Any]  # An entry of claims.json.


class Finding(NamedTuple):
    lead: str
    text: str


class _Question(NamedTuple):
    """What is asked, the claim that answers it, and how one of its verdicts is told."""

    text: str
    claim: str
    sentence: str
    unit: str = " points"
    caution: str = ""

    def is_answered_by(self, verdict: Verdict) -> bool:
        """Whether a verdict is on this question's claim, whatever task it names at its end."""
        return self.claim in (verdict["claim"], verdict["claim"].rpartition(", in ")[0])


_SCORES = "{encoder} scores {value}% ({metric}) "
_QUESTIONS = (
    _Question(
        "Does fine-tuning help a model to guess a hidden numeral?",
        known.FINE_TUNING_HELPS,
        "fine-tuning takes {encoder} from {reference}% exact guesses to {value}%",
    ),
    _Question(
        "Does Loss_NUM, which weighs a miss by its size, bring the guesses nearer?",
        known.LOSS_NUM_HELPS,
        "the median error of {encoder} is {value} with Loss_NUM and {reference} with cross-entropy",
        unit="",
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
    ),
    _Question(
        "Does a trained classifier lean on numbers?",
        known.LEANS,
        "{encoder} changes its answer for {value}% of the texts that hold one when {rewrite}, and "
        "for {reference}% in the control",
    ),
    _Question(
        "Does a classifier still lean after training on rewritten numbers?",
        known.STILL_LEANS,
        "{encoder}, {trained}, changes its answer for {value}% of the texts that hold a number "
        "when {rewrite}, and for {reference}% in the control",
    ),
    _Question(
        "Does a model do worse on numbers larger than those it was trained on?",
        known.BEYOND,
        _SCORES + "within the range of its training, and {reference}% beyond it",
    ),
)
_ANSWERS = {"supported": "yes", "contradicted": "no", "inconclusive": "undecided"}


def findings(results: Results, claims: list[Verdict]) -> list[Finding]:
    """One for each question that has a verdict; then the papers' figures, and what is missing."""
    found = [_leader(results, board) for board in leaderboards(results)]
    found += [
        Finding("Which model has the best number skills?", describe_best(results)),
        Finding("How much is lost when only a problem's numbers change?", describe_losses(results)),
    ]
    for question in _questions(results):
        if verdicts := [claim for claim in claims if question.is_answered_by(claim)]:
            told = (_tell(results, question, one) for one in _quoted(results, verdicts))
            text = " ".join([_tally(verdicts), *told]) + question.caution
            found.append(Finding(question.text, text))
    out_of_date = list_out_of_date(results, results.cells_in(*STUDIES))
    found += [
        Finding("Do the papers' figures reproduce?", _against_the_papers(results)),
        Finding("Not run.", _not_run(results)),
        Finding("Out of date.", out_of_date and f"{out_of_date}."),
    ]
    return [finding for finding in found if finding.text]


def as_markdown(found: list[Finding]) -> str:
    """A list, with one line for each finding. The README quotes its lines."""
    return "".join(
        f"- **{escape_markdown(lead)}** {escape_markdown(text)}\n" for lead, text in found
    )


def _questions(results: Results) -> Iterator[_Question]:
    yield from _QUESTIONS
    for name in dict.fromkeys(
        x for study in STUDIES for x in results.params.rival_encodings(study)
    ):
        yield _Question(
            f"Does the {name} encoding of numerals beat the default?",
            known.encoding_helps(name),
            _SCORES + f"with {name} and {{reference}}% with the default, both {{cell}}",
            caution=warn_of_given_answers(results) * (name == "relative"),
        )


def _tally(verdicts: list[Verdict]) -> str:
    """Such as `Yes in 3 of 4 tests, and undecided in 1.`"""
    counts = Counter(verdict["verdict"] for verdict in verdicts)
    (answer, count), *others = (
        (word, counts[key]) for key, word in _ANSWERS.items() if counts[key]
    )
    if len(verdicts) == 1:
        return f"{answer.capitalize()}, in one test."
    if not others:
        return f"{answer.capitalize()}, in {'both' if count == 2 else f'all {count}'} tests."
    *parts, last = (f"{word} in {number}" for word, number in others)
    first = f"{answer.capitalize()} in {count} of {len(verdicts)} tests"
    return ", ".join([first, *parts, f"and {last}."])


def _quoted(results: Results, verdicts: list[Verdict]) -> list[Verdict]:
    """One for and one against, where there are any, and otherwise one that is undecided.

    The size of an effect has no say: real and whole corpora come first, and then large ones.
    """

    def standing(verdict: Verdict) -> tuple[bool, int, int]:
        setting = verdict["setting"]
        marks = results.marks(setting["study"], setting["corpus"])
        return "generated" in marks, len(marks), -setting["n"]

    firsts: dict[str, Verdict] = {}
    for verdict in sorted(verdicts, key=standing):
        firsts.setdefault(verdict["verdict"], verdict)
    decided = [firsts[key] for key in ("supported", "contradicted") if key in firsts]
    return decided or [firsts["inconclusive"]]


def _tell(results: Results, question: _Question, verdict: Verdict) -> str:
    """One sentence: where, what was measured, and the difference with its interval."""
    study, corpus, alias = (verdict["setting"][key] for key in ("study", "corpus", "encoder"))
    cells = {cell.name: cell for cell in results.cells(study, corpus)}
    difference = Figure(verdict["effect"], verdict["low"], verdict["high"])
    sentence = question.sentence.format(
        encoder=encoder_in_words(results, study, alias),
        metric=metric_in_words(verdict["metric"]),
        value=difference.show(verdict["value"]),
        reference=difference.show(verdict["reference_value"]),
        trained=cell_in_words(results, cells[verdict["model"]], " and "),
        rewrite=WHEN.get(verdict["reference"]),
        cell=_shared_setting(results, cells.get(verdict["reference"])),
    )
    notes = [f"a difference of {difference.show(difference.value)}{question.unit}"]
    if ends := difference.interval:
        notes.append(f"95% interval {' to '.join(ends)}")
    if verdict["verdict"] == "inconclusive" and (verdict["low"] or 0) * (verdict["high"] or 0) > 0:
        notes.append("not enough for a verdict")
    notes += [OUT_OF_DATE] * verdict.get("out_of_date", False)
    told = f"On {corpus_in_words(results, study, corpus)}, {sentence} ({'; '.join(notes)})."
    artefact = results.metrics(cells[verdict["model"]]).get(f"{verdict['metric']}_from_apostrophe")
    if artefact:
        told += (
            f" Of the {verdict['value']:.1f}, {artefact:.1f} points are for guessing the 39 of the "
            "HTML entity &#39;, which is left undecoded."
        )
    return told


def _shared_setting(results: Results, default: Cell | None) -> str:
    """What two cells that differ only in their encoding have in common."""
    if default is None:
        return ""
    words = cell_in_words(results, default, " and ")
    return words if default.has_arms else f"with {words}"


def _leader(results: Results, board: Leaderboard) -> Finding:
    """The top of a leaderboard's first column."""
    column, standings = next(item for item in board.columns.items() if item[1])
    words = {cell.name: cell_in_words(results, cell) for cell in board.cells}
    best, *others = sorted(standings, key=lambda name: -standings[name]["hit@1"])
    tied = [words[name] for name in others if standings[name]["rank_best"] == 1]
    corpora = [column] if column else filter(board.columns.get, board.corpora)
    where = ", ".join(corpus_in_words(results, "prediction", corpus) for corpus in corpora)
    value, low, high = (standings[best][f"hit@1{end}"] for end in ("", "_low", "_high"))
    verb = "writes" if board.is_written else "guesses"
    return Finding(
        f"Which model {verb} hidden numerals best?",
        f"The highest score is that of {words[best]}, with {value:.1f}% exact guesses (95% "
        f"interval {low:.1f} to {high:.1f}; {standings[best]['n']:,} examples) "
        f"{'on' if column else 'in the mean over'} {where}."
        + f" The paired test cannot tell it from {', '.join(tied)}."
        * bool(tied),
    )


def _against_the_papers(results: Results) -> str:
    counts = Counter(agreement.reading for agreement in agreements(results))
    if not (total := counts[LEVEL] + counts[HIGHER] + counts[LOWER]):
        return ""
    return (
        f"Our 95% interval holds the paper's figure for {counts[LEVEL]} of {total}. Ours is higher "
        f"for {counts[HIGHER]} and lower for {counts[LOWER]}. The papers used base-sized encoders "
        "and whole corpora."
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
    return " ".join(sentences)
