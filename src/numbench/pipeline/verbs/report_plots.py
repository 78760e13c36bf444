"""The `plot` stage: the figures and the training curves."""

from numbench.config.params import STUDIES, parse_params
from numbench.io import paths
from numbench.pipeline.inputs import Inputs
from numbench.report.plots import write_plots
from numbench.report.results import Results
from numbench.scoring.claims import judge_claims


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    inputs.file(paths.METRICS)
    params = parse_params(inputs.all_parameters())
    has_encodings = any(map(params.rival_encodings, STUDIES))  # Only their plot shows verdicts.
    write_plots(Results(params), judge_claims(params) if has_encodings else [])
