"""The `plot` stage: draw each figure as PNG and PDF with its caption, and copy the curves."""

import shutil
from pathlib import Path

from tqdm import tqdm

from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.report import figures
from numbench.report.results import Workspace
from numbench.steps.inputs import Inputs
from numbench.studies.registry import parse_workspace, studies_of


def run(inputs: Inputs) -> None:
    inputs.file(paths.PREDICTIONS)
    inputs.file(paths.METRICS)
    workspace = parse_workspace(inputs.all_parameters())
    plots = (plot for study, results in studies_of(workspace) for plot in study.plots(results))
    with atomic_folder(paths.PLOTS) as folder:
        for name, title, caption, figure in tqdm(plots, "drawing", delay=3):
            for kind in ("png", "pdf"):
                figures.save(figure, folder / kind / f"{name}.{kind}")
            write_text(paths.caption_file(name, folder), f"{title}\n\n{caption}\n")
        _copy_curves(workspace, folder / "curves")


def _copy_curves(workspace: Workspace, target: Path) -> None:
    """Put each model's training curve where `dvc plots` finds it."""
    target.mkdir()
    for cell in workspace.cells.values():
        for seed in cell.seeds:
            curve = paths.curve_file(cell.output, seed)
            if cell.trained_on == cell.corpus and curve.is_file():
                name = f"{cell.study}_{cell.corpus}_{cell.output.name}_seed{seed}.csv"
                shutil.copyfile(curve, target / name)
