"""The table of the section `evaluation`: each model on each task."""

from numbench.config.cells import Cell
from numbench.config.evaluated import evaluation_settings
from numbench.config.training import Training
from numbench.report.leaderboard import READING, rank_of
from numbench.report.results import OUT_OF_DATE, Results
from numbench.report.staleness import differing_settings
from numbench.report.table import Entry, Table, figure_of
from numbench.scoring.gradings import GRADINGS
from numbench.tasks.cells import asked_cells
from numbench.tasks.task import TaskOptions


def asked_table(results: Results) -> Table:
    """A row for each task and model, the best first."""
    rows: list[list[Entry]] = []
    notes = {}
    for task, cells in asked_cells(results.params).items():
        for cell in sorted(
            cells, key=lambda x: results.metrics(x).get("rank_best", len(cells) + 1)
        ):
            if not (metrics := results.metrics(cell)):
                model = results.params.evaluation.models[cell.method].model
                rows.append([task, model, "", "", "", "not run", ""])
                continue
            record = results.record(cell)
            headline = GRADINGS[record["grading"]].headline
            asked = [record.get("style", ""), f"{metrics['n']:,}", headline]
            figures = [figure_of(metrics, headline), rank_of(metrics)]
            rows.append([task, model_in_words(results, cell), *asked, *figures])
            notes[task] = record["note"]
    told = "".join(f" {task}: {note}." for task, note in notes.items() if note)
    caption = f"In percent. Ranks are on the examples that all the models answered. {READING}{told}"
    header = ["task", "model", "style", "n", "metric", "score", "rank"]
    return Table("evaluation", "Models on tasks", caption, header, rows)


def model_in_words(results: Results, cell: Cell) -> str:
    """The real name of the model that was run, with what sets its row apart."""
    record, entry = results.record(cell), results.params.evaluation.models[cell.method]
    now = evaluation_settings(entry, Training(window=TaskOptions.window))
    marks = ["served"] if record["kind"] == "served" else []
    entries = results.params.evaluation.models.values()
    if sum((x.model, x.url) == (entry.model, entry.url) for x in entries) > 1:
        marks.append(cell.method)
    if differing_settings(record["settings"], now):
        marks.append(OUT_OF_DATE)
    return record["model"] + (f" ({', '.join(marks)})" if marks else "")
