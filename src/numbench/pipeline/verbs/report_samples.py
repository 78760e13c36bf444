"""The `samples` stage: answers with their texts. git holds only the few that it may."""

import pandas as pd
from tqdm import tqdm

from numbench.config.params import parse_params
from numbench.io import paths
from numbench.io.files import atomic_folder, write_json, write_text
from numbench.io.runs import read_runs
from numbench.pipeline.inputs import Inputs
from numbench.report.example_texts import answered_sets
from numbench.report.examples import few_to_quote, write_examples_page
from numbench.report.formats import write_table
from numbench.report.results import Results
from numbench.report.samples import samples_table
from numbench.report.titles import title_of
from numbench.scoring.samples import log_errors_by_method, pick_samples

_THE_PAPERS_METHODS = ("cel", "ln", "reg")


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    results = Results(parse_params(inputs.all_parameters()))
    with atomic_folder(paths.SAMPLES) as folder:
        write_text(folder / "README.md", "These files quote the corpora. Do not commit them.\n")
        for corpus in results.corpora("prediction"):
            examples = inputs.file(paths.examples("prediction", corpus))
            if examples.is_dir() and (runs := _runs_to_show(results, corpus)):
                picks = pick_samples(log_errors_by_method(runs))
                write_table(samples_table(results, corpus, runs, picks), folder)
    sets = [(each, each.read_texts()) for each in tqdm(answered_sets(results), "examples", delay=3)]
    write_examples_page(title_of(results), sets)
    quotable = [(each, texts) for each, texts in sets if each.credit]
    quoted = {x.key: {"credit": x.credit, "texts": few_to_quote(x, texts)} for x, texts in quotable}
    write_json(paths.QUOTED, quoted)


def _runs_to_show(results: Results, corpus: str) -> dict[str, pd.DataFrame]:
    """The first seed's predictions by id: of the paper's methods if there are any, else of all."""
    cells = [cell for cell in results.cells("prediction", corpus) if cell.encoder]
    cells = [cell for cell in cells if cell.name in _THE_PAPERS_METHODS] or cells
    return {
        cell.name: runs[0].records.set_index("id")
        for cell in cells
        if (runs := read_runs(cell.files))
    }
