"""The `plot` stage: the figures and the training curves."""

from numbench.config.params import parse_params
from numbench.io import paths
from numbench.pipeline.inputs import Inputs
from numbench.report.plots import write_plots
from numbench.report.results import Results


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    inputs.file(paths.METRICS)
    write_plots(Results(parse_params(inputs.all_parameters())))
