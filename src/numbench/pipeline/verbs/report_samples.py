"""The `samples` stage: right and wrong answers with their text, which git must not hold."""

from pathlib import Path

import pandas as pd

from numbench.config.params import parse_params
from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.io.runs import read_runs
from numbench.pipeline.inputs import Inputs
from numbench.report.formats import write_table
from numbench.report.results import Results
from numbench.report.samples import samples_table
from numbench.scoring.samples import log_errors_by_method, pick_samples

_THE_PAPERS_METHODS = ("cel", "ln", "reg")


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    results = Results(parse_params(inputs.all_parameters()))
    with atomic_folder(Path("data/samples")) as folder:
        write_text(folder / "README.md", "These tables quote the corpora. Do not commit them.\n")
        for corpus in results.corpora("prediction"):
            inputs.file(paths.examples("prediction", corpus))
            if runs := _runs_to_show(results, corpus):
                picks = pick_samples(log_errors_by_method(runs))
                write_table(samples_table(results, corpus, runs, picks), folder)


def _runs_to_show(results: Results, corpus: str) -> dict[str, pd.DataFrame]:
    """The first seed's predictions by id: of the paper's methods if there are any, else of all."""
    cells = [cell for cell in results.cells("prediction", corpus) if cell.encoder]
    cells = [cell for cell in cells if cell.name in _THE_PAPERS_METHODS] or cells
    return {
        cell.name: runs[0].records.set_index("id")
        for cell in cells
        if (runs := read_runs(cell.files))
    }
