"""The `plot` stage: draw each figure as PNG and PDF with its caption."""

from itertools import chain

from tqdm import tqdm

from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.report import figures
from numbench.report.training_curves import training_plots
from numbench.steps.inputs import Inputs
from numbench.studies.registry import parse_workspace, studies_of


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    inputs.file(paths.METRICS)
    workspace = parse_workspace(inputs.all_parameters())
    plots = (
        plot
        for study, results in studies_of(workspace)
        for plot in chain(study.plots(results), training_plots(results))
    )
    with atomic_folder(paths.PLOTS) as folder:
        for name, title, caption, figure in tqdm(plots, "drawing", delay=3):
            for kind in ("png", "pdf"):
                figures.save(figure, folder / kind / f"{name}.{kind}")
            write_text(paths.caption_file(name, folder), f"{title}\n\n{caption}\n")
