"""The `tables` stage: judge the claims, and write every table."""

from numbench.config.params import parse_params
from numbench.io import paths
from numbench.pipeline.inputs import Inputs
from numbench.report.results import Results
from numbench.report.tables import write_tables
from numbench.scoring.claims import judge_claims


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    inputs.file(paths.METRICS)
    params = parse_params(inputs.all_parameters())
    write_tables(Results(params), judge_claims(params))
