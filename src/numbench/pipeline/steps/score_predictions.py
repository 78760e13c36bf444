"""The `score` stage: write one file of metrics for each cell that has been run."""

from tqdm import tqdm

from numbench.io import paths
from numbench.io.files import atomic_folder, write_json
from numbench.runs.store import metrics_file
from numbench.steps.inputs import Inputs
from numbench.studies.registry import parse_workspace, studies_of


def run(inputs: Inputs) -> None:
    workspace = parse_workspace(inputs.all_parameters())
    inputs.file(paths.PREDICTIONS)
    scores = (each for study, results in studies_of(workspace) for each in study.score(results))
    with atomic_folder(paths.METRICS) as folder:
        for key, metrics in tqdm(scores, "scoring", unit=" files", delay=3, mininterval=2):
            write_json(metrics_file(key, folder), metrics)
