"""The encodings side by side: their tables and findings. The cells are those of other studies."""

from collections.abc import Iterator
from dataclasses import replace

from numbench.report.answers import as_sentence, how_much
from numbench.report.findings import Finding
from numbench.report.page import Section
from numbench.report.results import Results, Workspace
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Name, Plot, Table, figure_of, table_anchor
from numbench.report.verdicts import WHAT_LEVEL_IS, anchor_of
from numbench.report.words import in_letters, listed
from numbench.runs.claims import Verdict
from numbench.scoring.gradings import label_of
from numbench.studies.encoders.captions import (
    describe_corpus,
    describe_encoders,
    tabulate_verdicts,
)
from numbench.studies.encoders.results import encoder_studies
from numbench.studies.encoders.words import ENCODING_MEANINGS
from numbench.studies.encodings.contests import (
    RANGES,
    WHAT_DISTANCES_ARE,
    Contest,
    JudgedEncoding,
    contests_of,
    judged_encodings,
    plan_tests,
    warn_of_given_answers,
)
from numbench.studies.study import Study

_SIGNS = {"better": "+", "worse": "-", "level": "="}


def sections(results: Results, verdicts: list[Verdict]) -> Iterator[Section]:
    """Give the page a table of real text and one of the probes, and tables/ one of both."""
    workspace = results.workspace
    contests = [x for study in encoder_studies(workspace)[::-1] for x in contests_of(study)]
    real, probes = ([x for x in contests if x.is_generated == y] for y in (False, True))
    warning = warn_of_given_answers(workspace)
    outcomes = {verdict.cell_keys[0]: verdict.outcome for verdict in verdicts}
    signs = {key: _SIGNS.get(outcome, "") for key, outcome in outcomes.items()}
    words = {key: outcome for key, outcome in outcomes.items() if outcome != "undecided"}
    words |= {contest.default.key: "default" for contest in contests}
    of_signs = "(+) beats it, (-) loses to it and (=) is level with it"
    of_words = "The marks are against it"
    whole = _table(workspace, contests, signs, of_signs, warning)
    on_real_text = _table(workspace, real, words, of_words)
    on_probes = _table(workspace, probes, words, of_words, warning)
    parts: list[Table | str] = [
        replace(whole, shown_in="files"),
        "encodings_on_real_text",
        replace(on_real_text, name="encodings_real", title="Number encodings on real text"),
        "encodings",
        replace(on_probes, name="encodings_probes", title="Number encodings on generated probes"),
        tabulate_verdicts(workspace, verdicts, results.study),
    ]
    yield Section(results.study, "Number encodings", parts)


def findings(results: Results, verdicts: list[Verdict]) -> Iterator[Finding]:
    """Answer the question on real text, and apart from that on the generated probes."""
    workspace = results.workspace
    every = judged_encodings(workspace, verdicts)
    for is_generated, where in ((False, "real text"), (True, "the generated probes")):
        judged = [each for each in every if each.contest.is_generated == is_generated]
        # Its features hold the probes' answers, so its score there says nothing of an encoding.
        tested = [each for each in judged if not (is_generated and each.encoding == "relative")]
        if not tested:
            continue
        question = f"Does any encoding of numerals beat the default on {where}?"
        yield _answer(workspace, question, tested)


def _answer(workspace: Workspace, question: str, tested: list[JudgedEncoding]) -> Finding:
    """Name the encodings that win anywhere, and quote the first win."""
    wins = [each for each in tested if each.verdict.outcome == "better"]
    verdicts = [each.verdict for each in tested]
    if not wins:
        answer = as_sentence(workspace, f"no, in none of {in_letters(len(tested))} tests", verdicts)
        return Finding(question, answer, table_anchor(f"verdicts_{verdicts[0].study}"))
    contest, encoding, verdict = wins[0]
    where = contest.results.place_of(contest.default).words
    if contest.distance:
        where += f", {RANGES[contest.distance]}"
    winners = listed(dict.fromkeys(each.encoding for each in wins))
    answer = f"yes, in places, with {winners}: {encoding} wins {how_much(verdict)} on {where}"
    return Finding(question, as_sentence(workspace, answer, verdicts), anchor_of(verdict))


def plots(results: Results) -> Iterator[Plot]:
    from numbench.studies.encodings.plots import draw_plots  # Only this stage needs matplotlib.

    return draw_plots(results)


def _table(
    workspace: Workspace,
    contests: list[Contest],
    marks: dict[str, str],
    what_marks_are: str,
    warning: str = "",
) -> Table:
    """Make a row for each contest and a column for each encoding. `marks` is by a cell's key."""
    names = list(dict.fromkeys(name for contest in contests for name in contest.cells))
    rows = []
    for contest in contests:
        row: list[Entry] = [contest.results.place_of(contest.default), _score_name(contest)]
        for cell in map(contest.cells.get, names):
            if cell is None:
                row.append("")
            else:
                metrics = contest.results.metrics(cell)
                row.append(figure_of(metrics, contest.metric, mark=marks.get(cell.key, "")))
        rows.append(row)
    sentences = [
        "In percent, with 95% intervals. The default is mean where a numeral is predicted, and "
        f"otherwise subwords. {what_marks_are}, by the paired test of the verdicts.",
        WHAT_LEVEL_IS,
        WHAT_DISTANCES_ARE if any(contest.distance for contest in contests) else "",
        describe_encoders(list(dict.fromkeys(contest.results for contest in contests))),
    ]
    cells = [cell for contest in contests for cell in contest.cells.values()]
    caption = " ".join(filter(None, sentences)) + warning + warn_out_of_date(workspace, cells)
    corpora = dict.fromkeys((contest.results, contest.default.corpus) for contest in contests)
    notes = [describe_corpus(results, corpus, with_training=True) for results, corpus in corpora]
    header = ["corpus", "score", *names]
    table = Table("encodings", "Number encodings", caption, header, rows, notes)
    return replace(table, terms=ENCODING_MEANINGS, shown_in="page")


def _score_name(contest: Contest) -> Name:
    cell, distance, label = contest.default, contest.distance, label_of(contest.metric)
    key = f"{label.heading}, {distance or cell.stem}{cell.suffix}"
    words = RANGES[distance] + cell.suffix if distance else contest.results.cell_in_words(cell)
    return Name(key, f"{label.words}, {words}", cell.key)


STUDY = Study(
    Results, tests=plan_tests, findings=findings, sections=sections, plots=plots, place_on_page=3
)
