"""The `report` stage: write the one page that holds everything."""

from numbench.io import paths
from numbench.report.page import write_page
from numbench.steps.inputs import Inputs
from numbench.studies import reporting
from numbench.studies.registry import parse_workspace


def run(inputs: Inputs) -> None:
    for source in (paths.PREDICTIONS, paths.METRICS, paths.PLOTS, paths.TABLES, paths.QUOTED):
        inputs.file(source)
    workspace = parse_workspace(inputs.all_parameters())
    verdicts = reporting.read_verdicts(workspace)
    write_page(
        workspace,
        reporting.title_of(workspace),
        reporting.all_findings(workspace, verdicts),
        reporting.all_sections(workspace, verdicts),
        reporting.answered_sets(workspace),
    )
