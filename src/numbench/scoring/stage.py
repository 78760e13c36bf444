"""The score stage: one file of metrics for each cell that has been run."""

from pathlib import Path

from tqdm import tqdm

from numbench.common import layout
from numbench.common.files import atomic_folder, read_json, write_json
from numbench.scoring.stored import cells_by_corpus, read_about, read_runs
from numbench.scoring.summary import Metrics, plain, summarise
from numbench.workspace.cells import Cell
from numbench.workspace.params import load_params


def write_metrics() -> None:
    corpora = cells_by_corpus(load_params())
    with atomic_folder(Path("metrics")) as folder:
        for (study, corpus), cells in tqdm(corpora.items(), "scoring", delay=3):
            models = {cell.key: runs for cell in cells if (runs := read_runs(cell))}
            if not models:
                continue
            summaries = summarise(models, read_about(study, corpus).get("positive"))
            for cell in cells:
                if cell.key in summaries:
                    write_json(folder / f"{cell.key}.json", summaries[cell.key] | _coverage(cell))


def _coverage(cell: Cell) -> Metrics:
    """Empty without a vocabulary: an untuned model can be run before there is one."""
    path = layout.results(cell.study, cell.corpus) / f"vocabulary__{cell.encoder}.json"
    if cell.encoder is None or not path.is_file():
        return {}
    vocabulary = read_json(path)
    key = "encoder_coverage" if cell.method.startswith("mwp") else "coverage"
    return {"out_of_vocabulary": plain(100 - vocabulary[key])}
