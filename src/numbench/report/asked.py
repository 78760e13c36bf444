"""The table of the section `evaluation`: each model on each task."""

from collections.abc import Iterable

from numbench.config.cells import Cell
from numbench.config.evaluated import evaluation_settings
from numbench.config.training import Training
from numbench.io.records import Record
from numbench.report.leaderboard import RANKS, READING, rank_of, with_standing
from numbench.report.old_reader import OLD_READER, explain_old_reader, is_by_old_reader
from numbench.report.replies import fault_notes
from numbench.report.results import OUT_OF_DATE, Results
from numbench.report.staleness import differing_settings
from numbench.report.table import Entry, Name, Table
from numbench.scoring.gradings import GRADINGS
from numbench.tasks.cells import asked_cells, asked_record, by_protocol
from numbench.tasks.drills import is_built_in_drill
from numbench.tasks.task import TaskOptions


def asked_table(results: Results) -> Table:
    """A row for each task and model, the best first."""
    rows: list[list[Entry]] = []
    notes = {}
    halved: dict[str, None] = {}
    scored: dict[str, dict[str, Record]] = {}
    for task, cells in by_protocol(asked_cells(results.params)):
        everyone = {cell: results.metrics(cell) if cell.has_been_run else {} for cell in cells}
        for cell in sorted(cells, key=lambda x: _best_first(x, everyone[x])):
            model, metrics = model_in_words(results, cell), everyone[cell]
            if not metrics:
                rows.append([task, model, "", "", "", "not run", ""])
                continue
            record = asked_record(cell)
            headline = GRADINGS[record["grading"]].headline
            asked = [record.get("style", ""), f"{metrics['n']:,}", headline]
            figures = [with_standing(metrics, headline, everyone.values()), rank_of(metrics)]
            rows.append([task, Name(model, model, cell.key), *asked, *figures])
            notes[task] = record["note"]
            scored.setdefault(model, {})[task] = metrics
            if record.get("precision") == "bfloat16":
                halved[model] = None
    told = "".join(
        f" {', '.join(task for task in notes if notes[task] == note)}: {note}."
        for note in dict.fromkeys(filter(None, notes.values()))
    )
    caption = (
        f"In percent. Ties are found on the examples that all the models answered. {READING}{told}"
    )
    if halved:
        caption += f" Run in bfloat16: {', '.join(halved)}."
    caption += explain_marks(x for cells in asked_cells(results.params).values() for x in cells)
    header = ["task", "model", "style", "n", "metric", "score", "rank"]
    faults = list(fault_notes(scored, "task"))
    return Table("evaluation", "Models on tasks", caption, header, rows, faults, RANKS)


def explain_marks(cells: Iterable[Cell]) -> str:
    """The end of a caption or a finding on these cells, if the old reader graded any."""
    return explain_old_reader(map(_was_read_the_old_way, cells))


def _was_read_the_old_way(cell: Cell) -> bool:
    """The replies to drills are bare digits, which every reader reads alike."""
    return is_by_old_reader(asked_record(cell)) and not is_built_in_drill(cell.corpus)


def _best_first(cell: Cell, metrics: Record) -> float:
    return -(metrics[GRADINGS[asked_record(cell)["grading"]].headline] if metrics else -1)


def model_in_words(results: Results, cell: Cell, others: Iterable[Cell] = ()) -> str:
    """The real name of the model that was run, with what sets its row apart.

    `others` are any further cells that the row's figures rest on.
    """
    models = results.params.evaluation.models
    entry, record = models[cell.method], asked_record(cell)
    marks = ["served"] if entry.url else []
    alike = [x for x in models.values() if (x.model, bool(x.url)) == (entry.model, bool(entry.url))]
    if sum(x.style == entry.style for x in alike) > 1:
        marks.append(cell.method)
    elif entry.style and len(alike) > 1:
        marks.append(f"{entry.style} style")
    if entry.tolerance:
        marks.append(f"within {100 * entry.tolerance:g}%")
    now = evaluation_settings(entry, Training(window=TaskOptions.window))
    if record and differing_settings(record["settings"], now):
        marks.append(OUT_OF_DATE)
    if any(map(_was_read_the_old_way, [cell, *others])):
        marks.append(OLD_READER)
    return record.get("model", entry.model) + (f" ({', '.join(marks)})" if marks else "")
