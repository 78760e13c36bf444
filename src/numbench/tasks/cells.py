"""The cells of the section `evaluation`: each model on each task."""

from collections.abc import Iterator

from numbench.config.cells import Cell
from numbench.config.params import Params
from numbench.io import paths
from numbench.io.records import Record, read_record, was_written
from numbench.scoring.gradings.numerals import NUMERALS
from numbench.tasks.registry import expand_names, original_of


def asked_cells(params: Params) -> dict[str, list[Cell]]:
    """List the cells by the name of their task."""
    section = params.evaluation
    return {
        task: [
            Cell("evaluation", paths.task_folder(task), model, paths.asked_results(model, task))
            for model, entry in section.models.items()
            if task in expand_names([*section.tasks, *entry.more_tasks])
        ]
        for task in expand_names(section.every_task)
    }


def asked_record(cell: Cell) -> Record:
    """What made a cell. It is empty if the cell has not been run."""
    records = read_record(paths.asked_provenance(paths.asked_results(cell.method)))
    return records.get(cell.corpus, {})


def by_protocol(tasks: dict[str, list[Cell]]) -> Iterator[tuple[str, list[Cell]]]:
    """Name each group of cells that can be ranked together. Written guesses stand apart."""
    for task, cells in tasks.items():
        groups: dict[str, list[Cell]] = {}
        for cell in cells:
            record = asked_record(cell)
            is_apart = was_written(record) and record["grading"] == NUMERALS.name
            groups.setdefault(f"{task} (written)" if is_apart else task, []).append(cell)
        yield from sorted(groups.items())


def variant_cells(params: Params) -> Iterator[tuple[Cell, dict[str, Cell]]]:
    """Each cell that has variants, and those by their task."""
    tasks = asked_cells(params)
    for original in dict.fromkeys(filter(None, map(original_of, tasks))):
        for cell in tasks[original]:
            yield (
                cell,
                {
                    task: variant
                    for task, variants in tasks.items()
                    for variant in variants
                    if original_of(task) == original and variant.method == cell.method
                },
            )


def skill_cells(params: Params) -> dict[str, list[Cell]]:
    """List those of them that are of a skill which every model is asked."""
    skills = {*expand_names(["skills"])} & {*expand_names(params.evaluation.tasks)}
    return {task: cells for task, cells in asked_cells(params).items() if task in skills}
