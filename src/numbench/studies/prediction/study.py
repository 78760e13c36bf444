"""Sakamoto and Aizawa's study, put together from the other files of this folder."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from numbench.report.findings import Finding
from numbench.report.page import Section
from numbench.report.table import Plot, Table
from numbench.runs.claims import Verdict
from numbench.studies.encoders.captions import tabulate_verdicts
from numbench.studies.prediction.asking import grade_model, replies_key
from numbench.studies.prediction.checks import check, validate
from numbench.studies.prediction.claims import CLAIMS, method_findings, plan_tests
from numbench.studies.prediction.examples import answered_sets, samples_tables
from numbench.studies.prediction.leaderboards import leader_finding, leaderboard_table, rankings
from numbench.studies.prediction.params import PredictionSection
from numbench.studies.prediction.results import PredictionResults
from numbench.studies.prediction.scores import score
from numbench.studies.prediction.tables import prediction_tables
from numbench.studies.study import Study


def graders(results: PredictionResults) -> Iterator[tuple[Path, Callable[[], None]]]:
    for corpus in [*results.corpora, *results.section.probes]:
        for name, entry in results.section.evaluated().items():
            grade = partial(grade_model, corpus, name, entry.tolerance, only_committed=True)
            yield replies_key(corpus, name), grade


def findings(results: PredictionResults, verdicts: list[Verdict]) -> list[Finding]:
    return [*map(leader_finding, rankings(results)), *method_findings(results, verdicts)]


def sections(results: PredictionResults, verdicts: list[Verdict]) -> Iterator[Section]:
    leaderboards: list[Table | str] = []
    for ranking in rankings(results):
        leaderboards += [ranking.name, leaderboard_table(ranking)]
    yield Section("leaderboard", "Leaderboard", leaderboards)
    judged = tabulate_verdicts(results.workspace, verdicts, results.study)
    yield Section(
        results.study,
        "Guessing a hidden numeral",
        ["hits_against_errors", *prediction_tables(results), judged],
        folded=sorted(f"digit_confusion_{corpus}" for corpus in results.corpora),
    )


def plots(results: PredictionResults) -> Iterator[Plot]:
    from numbench.studies.prediction.plots import draw_plots  # Only this stage needs matplotlib.

    return draw_plots(results)


STUDY = Study(
    PredictionResults,
    parameters=PredictionSection,
    check=check,
    validate=validate,
    graders=graders,
    score=score,
    claims=CLAIMS,
    tests=plan_tests,
    findings=findings,
    sections=sections,
    plots=plots,
    examples=answered_sets,
    quoting_tables=samples_tables,
    place_on_page=4,
)
