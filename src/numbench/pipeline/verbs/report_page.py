"""The `report` stage: one page that holds everything."""

from numbench.config.params import parse_params
from numbench.io import paths
from numbench.pipeline.inputs import Inputs
from numbench.report.page import write_page
from numbench.report.results import Results


def run(inputs: Inputs) -> None:
    for source in (paths.PREDICTIONS, paths.METRICS, paths.PLOTS, paths.TABLES, paths.QUOTED):
        inputs.file(source)
    write_page(Results(parse_params(inputs.all_parameters())))
