"""A finding: a question, and its answer in one sentence with one figure at most."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from numbench.io.escaping import escape_markdown
from numbench.report.results import Workspace
from numbench.report.staleness import list_out_of_date
from numbench.runs.cell import Role
from numbench.runs.scores import by_test_set


class Finding(NamedTuple):
    """One line of the findings. `evidence` is the id of the table or the row with its figure."""

    question: str
    answer: str
    evidence: str = ""


def what_is_missing(workspace: Workspace) -> Iterator[Finding]:
    """Name the models that have not been run, and the cells that are out of date."""
    if not_run := " ".join(_list_not_run(workspace)):
        yield Finding("Not run.", not_run)
    if out_of_date := list_out_of_date(workspace, workspace.cells.values()):
        yield Finding("Out of date.", f"{out_of_date}.")


def as_markdown(findings: Iterable[Finding]) -> str:
    """Write a list with a line for each finding."""
    return "".join(
        f"- **{escape_markdown(question)}** {escape_markdown(answer)}\n"
        for question, answer, _ in findings
    )


def _list_not_run(workspace: Workspace) -> Iterator[str]:
    for cells in by_test_set(workspace.cells.values()):
        models = [cell for cell in cells if cell.role is not Role.BASELINE and not cell.is_median]
        if names := [cell.name for cell in models if not cell.has_been_run]:
            which = "every model" if len(names) == len(models) else ", ".join(names)
            yield f"{workspace.results_of(cells[0]).title(cells[0].corpus)}: {which}."
