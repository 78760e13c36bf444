"""The encodings side by side: their table, and what their plot shows."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.config.cells import Cell
from numbench.config.claims import encoding_helps
from numbench.config.encodings import with_encoding
from numbench.config.params import STUDIES
from numbench.config.studies import STUDY_KINDS
from numbench.io.records import Record
from numbench.report.captions import describe_corpus, describe_encoders, warn_out_of_date
from numbench.report.metric_tables import heading_of
from numbench.report.results import Results
from numbench.report.table import Entry, Name, Table, figure_of
from numbench.report.verdicts import WHAT_LEVEL_IS, Verdict, as_sentence, in_brackets, place_of
from numbench.report.words import (
    cell_in_words,
    corpus_in_words,
    corpus_name,
    listed,
    metric_in_words,
)
from numbench.scoring.corpus_grading import grading_of_corpus

DISTANCES = {"num_on_num": "within", "num_on_beyond": "beyond", "num_on_far": "far"}
WHAT_DISTANCES_ARE = (
    "Within the training range; beyond it, a whole part v is 200 + 4v; far from it, a million "
    "times v."
)
_RANGES = {"within": "within the range", "beyond": "beyond the range", "far": "far from the range"}
_DEFAULTS = {
    "mean": "mean (one position, the mean of a numeral's pieces) for guessing a hidden numeral",
    "subwords": "subwords (the tokenizer's own pieces) for classifying and for answering questions",
}
_MARKS = {"better": "+", "worse": "-", "level": "="}


class Contest(NamedTuple):
    """A cell with the default encoding, and that cell with each encoding, by name."""

    default: Cell
    metric: str
    cells: dict[str, Cell]

    @property
    def distance(self) -> str | None:
        return DISTANCES.get(self.default.method) if self.default.study == "extrapolation" else None


def warn_of_given_answers(results: Results) -> str:
    """What must be said wherever `relative` is scored on the probes."""
    study = results.params.extrapolation
    has_probes = any("generated" in results.marks("extrapolation", x) for x in study.corpora)
    warning = " The features of relative hand the model the answer to each generated probe."
    return warning * (has_probes and "relative" in study.encodings)


def contests(results: Results, study: str) -> Iterator[Contest]:
    """One for each trained cell of a study that has other encodings than its default."""
    if not (rivals := results.params.rival_encodings(study)):
        return
    for corpus in results.corpora(study):
        by_name = {cell.name: cell for cell in results.cells(study, corpus)}
        metric = grading_of_corpus(study, corpus).headline
        for cell in by_name.values():
            if cell.is_trained and not cell.is_median and not cell.encoding:
                others = {x: by_name[with_encoding(cell.method, x) + cell.suffix] for x in rivals}
                yield Contest(cell, metric, {STUDY_KINDS[study].default_encoding: cell, **others})


def encodings_table(
    results: Results, claims: list[Verdict], generated: bool | None = None
) -> Table:
    """A row for each cell and a column for each encoding, with the verdicts as marks.

    With `generated`, it has only the generated probes, or only real text.
    """
    found = [
        contest
        for study in STUDIES[::-1]
        for contest in contests(results, study)
        if generated in (None, _is_generated(results, study, contest.default.corpus))
    ]
    names = list(dict.fromkeys(name for contest in found for name in contest.cells))
    verdicts = {
        f"{claim['setting']['study']}/{claim['setting']['corpus']}/{claim['model']}": claim
        for claim in claims
        if is_of_an_encoding(claim)
    }

    def entry(contest: Contest, name: str) -> Entry:
        if (cell := contest.cells.get(name)) is None:
            return ""
        verdict = verdicts.get(cell.key, {})
        if generated is None:
            mark = _MARKS.get(verdict.get("outcome", ""), "")
        else:
            outcome = verdict.get("outcome", "") if cell.encoding else "default"
            mark = "" if outcome == "undecided" else outcome
        return figure_of(results.metrics(cell), contest.metric, mark=mark)

    rows: list[list[Entry]] = [
        [
            corpus_name(results, contest.default.study, contest.default.corpus),
            _score_name(results, contest),
            *(entry(contest, name) for name in names),
        ]
        for contest in found
    ]
    studies = list(dict.fromkeys(contest.default.study for contest in found))
    corpora = dict.fromkeys((contest.default.study, contest.default.corpus) for contest in found)
    marks = "The marks are against it"
    if generated is None:
        marks = "(+) beats it, (-) loses to it and (=) is level with it"
    caption = [
        "In percent, with 95% intervals. The default is mean where a numeral is predicted, and "
        f"otherwise subwords. {marks}, by the paired test of the verdicts.",
        WHAT_LEVEL_IS,
        *[WHAT_DISTANCES_ARE] * any(contest.distance for contest in found),
        describe_encoders(results, *studies),
    ]
    cells = [cell for contest in found for cell in contest.cells.values()]
    notes = [describe_corpus(results, *corpus, with_training=True) for corpus in corpora]
    text = " ".join(caption) + ("" if generated is False else warn_of_given_answers(results))
    name, title = {
        None: ("encodings", "Number encodings"),
        False: ("encodings_real", "Number encodings on real text"),
        True: ("encodings_probes", "Number encodings on generated probes"),
    }[generated]
    text += warn_out_of_date(results, cells)
    return Table(name, title, text, ["corpus", "score", *names], rows, notes)


def is_of_an_encoding(verdict: Verdict) -> bool:
    return verdict["claim"].endswith(encoding_helps(""))


def encoding_findings(results: Results, claims: list[Verdict]) -> Iterator[tuple[str, str, str]]:
    """A question, its answer and the figures: on real text, and apart from that on the probes."""
    for generated, where in ((False, "real text"), (True, "the generated probes")):
        verdicts = _verdicts_on(results, claims, generated)
        # Its features hold the probes' answers, so its score there says nothing of an encoding.
        tested = [x for x in verdicts if not (generated and _encoding_of(x) == "relative")]
        if not tested:
            continue
        wins, losses = ([x for x in tested if x["outcome"] == y] for y in ("better", "worse"))
        winners = dict.fromkeys(map(_encoding_of, wins))
        opening = f"yes, in places, with {listed(winners)}" if wins else f"no, on {where} none does"
        level = sum(verdict["outcome"] == "level" for verdict in tested)
        answer = (
            f"{opening}: of {len(tested)} tests, {len(wins)} are better, {len(losses)} worse, "
            f"{level} level and {len(tested) - len(wins) - len(losses) - level} undecided"
        ).replace(" 1 are ", " 1 is ")
        details = [_name_the_defaults(tested), *(_tell(results, x) for x in [*wins, *losses])]
        if len(tested) < len(verdicts):
            details.append(f"relative is left out.{warn_of_given_answers(results)}")
        question = f"Does any encoding of numerals beat the default on {where}?"
        yield question, as_sentence(answer, tested), " ".join(details)


def differences_on_real_text(
    results: Results, claims: list[Verdict]
) -> dict[str, dict[str, Verdict]]:
    """The verdict on each encoding, by a title that names the corpus, the score and the default."""
    panels: dict[str, dict[str, Verdict]] = {}
    for verdict in _verdicts_on(results, claims, generated=False):
        default = STUDY_KINDS[verdict["setting"]["study"]].default_encoding
        title = f"{place_of(results, verdict).words}\n{metric_in_words(verdict['metric'])}"
        title += f", against {default}"
        if verdict["reference"] not in ("cel", "num_on_num"):
            title += f"\n{verdict['reference']}"
        panels.setdefault(title, {})[_encoding_of(verdict)] = verdict
    return panels


def _verdicts_on(results: Results, claims: list[Verdict], generated: bool) -> list[Verdict]:
    return [
        claim
        for claim in filter(is_of_an_encoding, claims)
        if _is_generated(results, claim["setting"]["study"], claim["setting"]["corpus"])
        == generated
    ]


def _is_generated(results: Results, study: str, corpus: str) -> bool:
    return "generated" in results.marks(study, corpus)


def _encoding_of(verdict: Verdict) -> str:
    return verdict["claim"].removesuffix(encoding_helps(""))


def _name_the_defaults(verdicts: list[Verdict]) -> str:
    studies = dict.fromkeys(verdict["setting"]["study"] for verdict in verdicts)
    told = dict.fromkeys(_DEFAULTS[STUDY_KINDS[study].default_encoding] for study in studies)
    return f"The default is {', and '.join(told)}."


def _tell(results: Results, verdict: Verdict) -> str:
    distance = (
        DISTANCES.get(verdict["reference"])
        if verdict["setting"]["study"] == "extrapolation"
        else None
    )
    where = place_of(results, verdict).words + (f", {_RANGES[distance]}" if distance else "")
    return (
        f"On {where}, {_encoding_of(verdict)} is {verdict['outcome']}: {verdict['value']:.1f}% "
        f"against {verdict['reference_value']:.1f}% {in_brackets(verdict)}."
    )


def scores_by_distance(results: Results) -> dict[str, dict[str, dict[str, Record]]]:
    """For each probe, encoding and distance from the training range: `value`, `low` and `high`."""
    panels: dict[str, dict[str, dict[str, Record]]] = {}
    for contest in contests(results, "extrapolation"):
        title = corpus_in_words(results, "extrapolation", contest.default.corpus)
        title += f", {contest.default.encoder}" * bool(contest.default.suffix)
        for name, cell in contest.cells.items():
            if contest.distance and (metrics := results.metrics(cell)):
                ends = {end: metrics[f"{contest.metric}_{end}"] for end in ("low", "high")}
                scores = panels.setdefault(title, {}).setdefault(name, {})
                scores[contest.distance] = {"value": metrics[contest.metric], **ends}
    return panels


def _score_name(results: Results, contest: Contest) -> Name:
    cell, distance = contest.default, contest.distance
    key = f"{heading_of(contest.metric)}, {distance or cell.method}{cell.suffix}"
    words = _RANGES[distance] + cell.suffix if distance else cell_in_words(results, cell)
    return Name(key, f"{metric_in_words(contest.metric)}, {words}", cell.key)
