"""The task of giving each text its label."""

from collections.abc import Sequence
from dataclasses import replace

import pyarrow as pa

from numbench.io.runs import Run
from numbench.scoring.gradings.labels import LABELS
from numbench.tasks.baselines.labels import majority
from numbench.tasks.inputs import Prediction
from numbench.tasks.labels import Labels, name_of
from numbench.tasks.prompt import Request
from numbench.tasks.sampling import spread_rows
from numbench.tasks.task import Columns, Task, TaskOptions


class LabelledTexts(Task):
    """Asks a classifier for the label of each of `rows`, which have an `id`, `group` and `gold`."""

    grading = LABELS
    requests = ("predict",)

    def __init__(
        self, name: str, options: TaskOptions, rows: pa.Table, positive: str | None = None
    ) -> None:
        super().__init__(name, options)
        self._rows, self._positive = rows, positive
        self._examples = rows.take(spread_rows(rows, options.limit))

    @property
    def examples(self) -> pa.Table:
        return self._examples

    @property
    def n_available(self) -> int:
        return len(self._rows)

    def questions(self, request: Request) -> list[str]:
        return self.examples["text"].to_pylist()

    def grade(self, request: Request, answers: Sequence[Prediction]) -> Columns:
        """Match the answers to the labels, whatever their spelling."""
        known = self._rows["gold"].unique().to_pylist()
        labels = Labels(known, self.options.label_map)
        codes = [labels.of_model(name_of(answer)) for answer in answers]
        labels.require_match(is_complete=False)
        return {"pred": pa.array([labels.names[code] for code in codes], pa.string())}

    def baselines(self) -> dict[str, Columns]:
        gold = self._rows["gold"].to_pylist()
        return {"majority": {"pred": majority([], gold, self.questions("predict"))}}

    def run_of(self, columns: Columns) -> Run:
        return replace(super().run_of(columns), positive=self._positive)
