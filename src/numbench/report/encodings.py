"""The encodings side by side: their table, and what their plot shows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from numbench.config.cells import Cell
from numbench.config.encodings import with_encoding
from numbench.config.params import STUDIES
from numbench.config.studies import STUDY_KINDS
from numbench.io.records import Record
from numbench.report.captions import describe_corpus, describe_encoders, warn_out_of_date
from numbench.report.metric_tables import heading_of
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.report.words import corpus_in_words
from numbench.scoring.corpus_grading import grading_of_corpus

DISTANCES = {"num_on_num": "within", "num_on_beyond": "beyond", "num_on_far": "far"}
WHAT_DISTANCES_ARE = (
    "Within the training range; beyond it, a whole part v is 200 + 4v; far from it, a million "
    "times v."
)
_MARKS = {"supported": "+", "contradicted": "-"}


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


def encodings_table(results: Results, claims: list[dict[str, Any]]) -> Table:
    """A row for each cell and a column for each encoding, with the verdicts as marks."""
    found = [contest for study in STUDIES[::-1] for contest in contests(results, study)]
    names = list(dict.fromkeys(name for contest in found for name in contest.cells))
    verdicts = {
        f"{claim['setting']['study']}/{claim['setting']['corpus']}/{claim['model']}": claim
        for claim in claims
    }

    def entry(contest: Contest, name: str) -> Entry:
        if (cell := contest.cells.get(name)) is None:
            return ""
        figure = figure_of(results.metrics(cell), contest.metric)
        if isinstance(figure, Figure) and cell.encoding and cell.key in verdicts:
            return figure._replace(mark=_MARKS.get(verdicts[cell.key]["verdict"], ""))
        return figure

    rows: list[list[Entry]] = [
        [
            results.marked_title(contest.default.study, contest.default.corpus),
            f"{heading_of(contest.metric)}, {_row_name(contest)}",
            *(entry(contest, name) for name in names),
        ]
        for contest in found
    ]
    studies = list(dict.fromkeys(contest.default.study for contest in found))
    corpora = dict.fromkeys((contest.default.study, contest.default.corpus) for contest in found)
    caption = [
        "In percent, with 95% intervals. The default is mean where a numeral is predicted, and "
        "otherwise subwords. (+) beats it and (-) loses to it, by the paired test of the verdicts.",
        *[WHAT_DISTANCES_ARE] * any(contest.distance for contest in found),
        describe_encoders(results, *studies),
    ]
    cells = [cell for contest in found for cell in contest.cells.values()]
    notes = [describe_corpus(results, *corpus, with_training=True) for corpus in corpora]
    text = " ".join(caption) + warn_of_given_answers(results) + warn_out_of_date(results, cells)
    return Table("encodings", "Number encodings", text, ["corpus", "score", *names], rows, notes)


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


def _row_name(contest: Contest) -> str:
    return (contest.distance or contest.default.method) + contest.default.suffix
