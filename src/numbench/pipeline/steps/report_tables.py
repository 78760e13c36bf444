"""The `tables` stage: judge the claims, and write them, the findings and every table."""

from numbench.io import paths
from numbench.io.files import atomic_folder, write_json, write_text
from numbench.report.findings import as_markdown
from numbench.report.formats import write_table
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.captions import tabulate_verdicts
from numbench.studies.registry import parse_workspace
from numbench.studies.reporting import VERDICTS_FILE, all_findings, all_sections, judge_claims


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    inputs.file(paths.METRICS)
    workspace = parse_workspace(inputs.all_parameters())
    verdicts = judge_claims(workspace)
    tables = [table for section in all_sections(workspace, verdicts) for table in section.tables]
    if verdicts:
        tables.append(tabulate_verdicts(workspace, verdicts))
    with atomic_folder(paths.TABLES) as folder:
        records = [verdict.model_dump(exclude_unset=True) for verdict in verdicts]
        write_json(folder / VERDICTS_FILE, records)
        write_text(folder / "findings.md", as_markdown(all_findings(workspace, verdicts)))
        for table in tables:
            if table.shown_in != "page":
                write_table(table, folder)
