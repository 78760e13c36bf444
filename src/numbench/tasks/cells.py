"""The cells of the section `evaluation`: each model on each task."""

from numbench.config.cells import Cell
from numbench.config.params import Params
from numbench.io import paths
from numbench.tasks.registry import expand_names


def asked_cells(params: Params) -> dict[str, list[Cell]]:
    """List the cells by the name of their task."""
    return {
        task: [
            Cell("evaluation", paths.task_folder(task), model, paths.asked_results(model, task))
            for model in params.evaluation.models
        ]
        for task in expand_names(params.evaluation.tasks)
    }


def skill_cells(params: Params) -> dict[str, list[Cell]]:
    """List those of them that are of a skill."""
    skills = expand_names(["skills"])
    return {task: cells for task, cells in asked_cells(params).items() if task in skills}
