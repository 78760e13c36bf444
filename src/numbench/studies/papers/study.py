"""Two sections of the report, made from the cells of other studies: agreement, and the corpora."""

from collections.abc import Iterator

from numbench.report.findings import Finding
from numbench.report.page import Section
from numbench.report.results import Results
from numbench.runs.claims import Verdict
from numbench.studies.papers.agreement import SECTION, agreement_findings, agreement_table
from numbench.studies.papers.corpora import SIZES_PLOT, corpus_tables, plot_sizes
from numbench.studies.papers.one_more_guess import one_more_guess_table, weigh_hypothesis
from numbench.studies.study import Study


def findings(results: Results, verdicts: list[Verdict]) -> list[Finding]:
    return [*agreement_findings(results.workspace), *weigh_hypothesis(results.workspace)]


def sections(results: Results, verdicts: list[Verdict]) -> Iterator[Section]:
    workspace = results.workspace
    tables = [agreement_table(workspace), one_more_guess_table(workspace)]
    yield Section(SECTION, "Against the papers", tables)
    yield Section("corpora", "The corpora", [*corpus_tables(workspace), SIZES_PLOT])


STUDY = Study(Results, findings=findings, sections=sections, plots=plot_sizes, place_on_page=7)
