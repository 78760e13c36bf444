"""Which digit tells whether a number is even?"""

from collections.abc import Iterator

from pydantic import Field, PositiveInt

from numbench.config.base import Name, Settings
from numbench.io import paths
from numbench.report.answers import answer_from
from numbench.report.findings import Finding
from numbench.report.page import Section
from numbench.report.results import Results
from numbench.report.table import Table, figure_of
from numbench.report.verdicts import verdicts_table
from numbench.runs.cell import Cell, Role
from numbench.runs.claims import Claim, ClaimTest, Verdict
from numbench.studies.study import Study

LAST_IS_BETTER = Claim("last_is_better", "The last digit tells more than the first")


class Toy(Settings):
    rules: list[Name] = Field(default_factory=list)
    count: PositiveInt = 200


class ToyResults(Results):
    section: Toy

    def list_cells(self) -> Iterator[Cell]:
        for rule in self.section.rules:
            output = paths.results(self.study, "parity") / rule
            yield Cell(self.study, "parity", rule, Role.BASELINE, output, method=rule)


def plan_tests(results: ToyResults) -> Iterator[ClaimTest]:
    cells = {cell.method: cell for cell in results.cells}
    if {"last_digit", "first_digit"} <= cells.keys():
        yield ClaimTest(LAST_IS_BETTER, cells["last_digit"], cells["first_digit"], "accuracy")


def findings(results: ToyResults, verdicts: list[Verdict]) -> Iterator[Finding]:
    if verdicts:
        yield answer_from(results.workspace, "Does the last digit tell more?", verdicts)


def sections(results: ToyResults, verdicts: list[Verdict]) -> Iterator[Section]:
    rows = [
        [results.cell_name(cell), figure_of(results.metrics(cell), "accuracy")]
        for cell in results.cells
    ]
    table = Table("parity", "Even or odd", "In percent.", ["rule", "accuracy"], rows)
    judged = verdicts_table(results.workspace, verdicts, results.study)
    yield Section(results.study, "Parity", [table, judged])


STUDY = Study(ToyResults, parameters=Toy, tests=plan_tests, findings=findings, sections=sections)
