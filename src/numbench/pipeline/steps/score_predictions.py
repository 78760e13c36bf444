"""The `score` stage: write the metrics of each cell that has been run, and its headline."""

from tqdm import tqdm

from numbench.io import paths
from numbench.io.files import atomic_folder, write_json
from numbench.runs.headline import headline_of
from numbench.runs.store import metrics_file
from numbench.steps.inputs import Inputs
from numbench.studies.registry import parse_workspace, studies_of


def run(inputs: Inputs) -> None:
    workspace = parse_workspace(inputs.all_parameters())
    inputs.file(paths.PREDICTIONS)
    scores = (each for study, results in studies_of(workspace) for each in study.score(results))
    with atomic_folder(paths.METRICS) as folder, atomic_folder(paths.HEADLINE) as headline:
        for key, metrics in tqdm(scores, "scoring", unit=" files", delay=3, mininterval=2):
            write_json(metrics_file(key, folder), metrics)
            if cell := workspace.cells.get(key):
                write_json(metrics_file(key, headline), headline_of(cell, metrics))
