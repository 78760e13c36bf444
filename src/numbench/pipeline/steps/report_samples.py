"""The `samples` stage: write answers beside their texts. Git holds only the few that it may."""

from tqdm import tqdm

from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.report.examples import write_examples_page, write_quoted
from numbench.report.formats import write_table
from numbench.steps.inputs import Inputs
from numbench.studies.registry import parse_workspace, studies_of
from numbench.studies.reporting import answered_sets, title_of


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    inputs.file(paths.EXAMPLES)
    workspace = parse_workspace(inputs.all_parameters())
    with atomic_folder(paths.SAMPLES) as folder:
        write_text(folder / "README.md", "These files quote the corpora. Do not commit them.\n")
        for study, results in studies_of(workspace):
            for table in study.quoting_tables(results):
                write_table(table, folder)
    answered = tqdm(answered_sets(workspace), "examples", delay=3)
    with_texts = [(each, each.read_texts()) for each in answered]
    write_examples_page(title_of(workspace), with_texts)
    write_quoted(with_texts)
