"""The cells of the decoder study: each method on each test of each task."""

from typing import NamedTuple

from numbench.config.cells import Cell
from numbench.config.params import Params
from numbench.io import paths
from numbench.io.records import Record, read_corpus_record, read_record

DECODERS = "decoders"


class Trial(NamedTuple):
    """A task, and one of its further tests or "" for what it is trained on."""

    task: str
    test: str = ""

    @property
    def name(self) -> str:
        return paths.task_folder(f"{self.task}/{self.test}")

    @property
    def about(self) -> Record:
        """Its `note`, `grading` and `n_available`, once its task is prepared."""
        return read_corpus_record(DECODERS, self.task).get("tests", {}).get(self.test, {})

    def record(self, method: str) -> Record:
        """A method's `settings`, and the provenance of each of its `seeds`, once it is tested."""
        return read_record(paths.results(DECODERS, self.task) / method / "provenance.json")


def decoder_cells(params: Params) -> dict[Trial, list[Cell]]:
    section, cells = params.decoders, {}
    for task, entry in section.tasks.items():
        results, seeds = paths.results(DECODERS, task), tuple(entry.seeds or params.seeds)
        for trial in (Trial(task, test) for test in ("", *entry.tests)):
            cells[trial] = [
                Cell(DECODERS, trial.name, x, results / x / paths.task_folder(trial.test), seeds)
                for x in section.methods_on(task)
            ]
    return cells
