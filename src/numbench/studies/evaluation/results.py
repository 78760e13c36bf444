"""The cells of the evaluation study: each model on each task."""

from collections.abc import Iterable, Iterator

from numbench.config.evaluated import evaluation_settings
from numbench.config.training import Training
from numbench.io import paths
from numbench.io.provenance import was_written
from numbench.report.old_reader import OLD_READER, explain_old_reader
from numbench.report.results import OUT_OF_DATE, Results
from numbench.report.staleness import differing_settings
from numbench.runs.cell import Cell, Layout, Role
from numbench.runs.scores import by_test_set
from numbench.scoring.gradings.numerals import NUMERALS
from numbench.studies.evaluation.params import AskedModel, Evaluation
from numbench.studies.evaluation.paths import asked_results
from numbench.tasks.drills import is_built_in_drill
from numbench.tasks.registry import expand_names, original_of
from numbench.tasks.task import TaskOptions


class EvaluationResults(Results):
    """Each model as it comes, on the section's tasks and on its own further ones."""

    section: Evaluation

    def list_cells(self) -> Iterator[Cell]:
        for task in expand_names(self.section.every_task):
            for model, entry in self.section.models.items():
                if task in self._tasks_of(entry):
                    yield Cell(
                        self.study,
                        paths.task_folder(task),
                        model,
                        Role.EVALUATED,
                        asked_results(model),
                        model=model,
                        task=task,
                        is_scored_alone=True,
                        subfolder=paths.task_folder(task),
                        layout=Layout.ENTRY_FOR_EACH_TASK,
                    )

    def _tasks_of(self, entry: AskedModel) -> set[str]:
        return set(expand_names([*self.section.tasks, *entry.more_tasks]))

    @property
    def by_task(self) -> dict[str, list[Cell]]:
        return {cells[0].task: cells for cells in by_test_set(self.cells)}

    def by_protocol(self) -> Iterator[tuple[str, list[Cell]]]:
        """Name each group of cells that can be ranked together. Written guesses stand apart."""
        for task, cells in self.by_task.items():
            groups: dict[str, list[Cell]] = {}
            for cell in cells:
                record = self.provenance(cell)
                is_apart = was_written(record) and record["grading"] == NUMERALS.name
                groups.setdefault(f"{task} (written)" if is_apart else task, []).append(cell)
            yield from sorted(groups.items())

    def with_variants(self) -> Iterator[tuple[Cell, list[Cell]]]:
        """Pair each cell of a task that has variants with its model's cells on those."""
        by_task = self.by_task
        for original in dict.fromkeys(filter(None, map(original_of, by_task))):
            variants = [cell for cell in self.cells if original_of(cell.task) == original]
            for cell in by_task[original]:
                yield cell, [variant for variant in variants if variant.model == cell.model]

    def find_changes(self, cell: Cell) -> list[str]:
        if not (record := self.provenance(cell)):
            return []
        entry = self.section.models[cell.model]
        now = evaluation_settings(entry, Training(window=TaskOptions.window))
        return differing_settings(record["settings"], now)

    def is_by_old_reader(self, cell: Cell) -> bool:
        # The replies to drills are bare digits, which every reader reads alike.
        return super().is_by_old_reader(cell) and not is_built_in_drill(cell.corpus)

    def explain_marks(self, cells: Iterable[Cell]) -> str:
        """Return the end of a caption or a finding on these cells, if the old reader graded any."""
        return explain_old_reader(map(self.is_by_old_reader, cells))

    def is_sample(self, cell: Cell) -> bool:
        """Say whether a `limit` decided how many of a task's questions a model was asked."""
        limit = self.provenance(cell).get("settings", {}).get("limit")
        return limit is not None and self.metrics(cell).get("n") == limit

    def name_samples(self, cells: Iterable[Cell]) -> str:
        """Return the end of a caption on these cells, if any is of a sample."""
        models = dict.fromkeys(self.model_in_words(x) for x in cells if self.is_sample(x))
        return f" Asked a sample of the questions: {', '.join(models)}." if models else ""

    def subjects(self) -> list[str]:
        return list(dict.fromkeys(self.section.every_task))

    def model_in_words(self, cell: Cell, others: Iterable[Cell] = ()) -> str:
        """Give the real name of the model that was run, with what sets its row apart.

        `others` are any further cells that the row's figures rest on.
        """
        entry = self.section.models[cell.model]
        tasks = self._tasks_of(entry)
        # Entries that share no task never stand side by side, and so need not be told apart.
        entries = [x for x in self.section.models.values() if tasks & self._tasks_of(x)]
        marks = ["served"] if entry.url else []
        alike = [x for x in entries if (x.model, bool(x.url)) == (entry.model, bool(entry.url))]
        if sum(other.style == entry.style for other in alike) > 1:
            marks.append(cell.model)
        elif entry.style and len(alike) > 1:
            marks.append(f"{entry.style} style")
        if entry.tolerance:
            marks.append(f"within {100 * entry.tolerance:g}%")
        if self.changes(cell):
            marks.append(OUT_OF_DATE)
        if any(map(self.is_by_old_reader, [cell, *others])):
            marks.append(OLD_READER)
        name = self.provenance(cell).get("model", entry.model)
        return f"{name} ({', '.join(marks)})" if marks else name
