"""Gather what every study gives the report: verdicts, findings, sections and examples."""

from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from numbench.io import paths
from numbench.io.errors import UserError
from numbench.report.examples import AnsweredSet, by_length
from numbench.report.findings import Finding, what_is_missing
from numbench.report.page import Section
from numbench.report.results import Results, Workspace
from numbench.report.table import training_plot_name
from numbench.report.verdicts import with_marks
from numbench.report.words import listed
from numbench.runs.claims import Verdict, judge
from numbench.studies.registry import studies_of
from numbench.studies.study import Study

VERDICTS_FILE = "claims.json"
_MOST_NAMED = 3


def judge_claims(workspace: Workspace) -> list[Verdict]:
    """Judge every study's claims: the fixed ones, those that the parameters add, and the audits."""
    verdicts: list[Verdict] = []
    audits: list[Verdict] = []
    for study, results in studies_of(workspace):
        judged = judge(list(study.tests(results)))
        verdicts += [workspace.verdict_on(results.study, judgement) for judgement in judged]
        audits += study.audits(results)
    fixed = {claim.id for study, _ in studies_of(workspace) for claim in study.claims}
    verdicts.sort(key=lambda verdict: verdict.id not in fixed)
    return [with_marks(workspace, verdict) for verdict in [*verdicts, *audits]]


def read_verdicts(workspace: Workspace) -> list[Verdict]:
    """Read the verdicts that the `tables` stage stored, which must be on today's cells."""
    file = paths.TABLES / VERDICTS_FILE
    too_old = UserError(f"{file} is out of date. Run `dvc repro --single-item tables` first.")
    try:
        verdicts = TypeAdapter(list[Verdict]).validate_json(file.read_bytes())
    except ValidationError:
        raise too_old from None
    if any(key not in workspace.cells for verdict in verdicts for key in verdict.cell_keys):
        raise too_old
    return verdicts


def all_findings(workspace: Workspace, verdicts: list[Verdict]) -> list[Finding]:
    """Return a finding for each question that has an answer, and then what is missing."""
    findings = [
        finding
        for study, results in _in_page_order(workspace)
        for finding in study.findings(results, _made_by(results, verdicts))
    ]
    return [*findings, *what_is_missing(workspace)]


def all_sections(workspace: Workspace, verdicts: list[Verdict]) -> Iterator[Section]:
    for study, results in _in_page_order(workspace):
        yield from study.sections(results, _made_by(results, verdicts))
    curves = [training_plot_name(study) for study in workspace.results]
    yield Section("training", "Training curves", [], folded=curves)


def answered_sets(workspace: Workspace) -> list[AnsweredSet]:
    """Return each test set that any cell has answered, with those cells alone."""
    answered: list[AnsweredSet] = []
    for study, results in _in_page_order(workspace):
        for each in study.examples(results):
            if run := {name: cell for name, cell in each.cells.items() if cell.has_been_run}:
                answered += by_length(each._replace(cells=run))
    return answered


def title_of(workspace: Workspace) -> str:
    """Return the `title` of params.yaml, or else one that names what is tested on."""
    subjects = (name for results in workspace.results.values() for name in results.subjects())
    names = list(dict.fromkeys(subjects)) or ["nothing yet"]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(names) - _MOST_NAMED} more"]
    return workspace.params.title or f"What models know about numbers: {listed(names)}"


def _in_page_order(workspace: Workspace) -> list[tuple[Study[Any], Results]]:
    return sorted(studies_of(workspace), key=lambda pair: pair[0].place_on_page)


def _made_by(results: Results, verdicts: list[Verdict]) -> list[Verdict]:
    return [verdict for verdict in verdicts if verdict.study == results.study]
