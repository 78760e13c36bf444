"""The `score` stage: one file of metrics for each cell that has been run."""

from tqdm import tqdm

from numbench.config.cells import Cell, cells_by_corpus
from numbench.config.models import UNTUNED
from numbench.config.params import parse_params
from numbench.io import paths
from numbench.io.files import atomic_folder, write_json
from numbench.io.records import read_corpus_record, read_record
from numbench.io.stored import read_runs
from numbench.pipeline.inputs import Inputs
from numbench.scoring.summary import Metrics, round_for_json, summarise


def run(inputs: Inputs) -> None:
    params = parse_params(inputs.all_parameters())
    inputs.file(paths.PREDICTIONS)
    with atomic_folder(paths.METRICS) as folder:
        for (study, corpus), cells in tqdm(cells_by_corpus(params).items(), "scoring", delay=3):
            has_several_encoders = len(getattr(params, study).encoders) > 1
            for cell, metrics in _score_corpus(study, corpus, cells).items():
                for key in {cell.key, cell.full_key} if has_several_encoders else {cell.key}:
                    write_json(folder / f"{key}.json", metrics)


def _score_corpus(study: str, corpus: str, cells: list[Cell]) -> dict[Cell, Metrics]:
    """Cells are scored together, so that all their intervals come from the same resamples."""
    models = {cell.key: runs for cell in cells if (runs := read_runs(cell.files))}
    if not models:
        return {}
    scores = summarise(models, read_corpus_record(study, corpus).get("positive"))
    return {cell: scores[cell.key] | _coverage(cell) for cell in cells if cell.key in scores}


def _coverage(cell: Cell) -> Metrics:
    """The share of answers outside the vocabulary, if the `vocab` stage has been run."""
    if cell.study != "prediction" or cell.encoder is None:
        return {}
    if not (coverage := read_record(paths.coverage_record(cell.corpus, cell.encoder))):
        return {}
    covered = coverage["encoder_coverage" if cell.model == UNTUNED else "coverage"]
    return {"out_of_vocabulary": round_for_json(100 - covered)}
