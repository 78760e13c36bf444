"""The cells of the probes study: each model as it comes, and each that was trained."""

from collections.abc import Iterator
from dataclasses import replace

from numbench.config.evaluated import evaluation_settings
from numbench.config.training import Training
from numbench.io.runs import Runs, read_runs
from numbench.report.results import Results
from numbench.report.staleness import differing_settings
from numbench.report.table import Name
from numbench.runs.cell import Cell, Role
from numbench.runs.claims import Setting
from numbench.studies.prediction.results import PredictionResults
from numbench.studies.probes.asking import with_stored_answers
from numbench.studies.probes.params import Probes
from numbench.studies.probes.storing import AS_THEY_COME, probed_results


class ProbeResults(Results):
    """A cell's `corpus` is the one that its model was trained on, or else `AS_THEY_COME`."""

    section: Probes

    @property
    def prediction(self) -> PredictionResults:
        return self.workspace.results_as("prediction", PredictionResults)

    def list_cells(self) -> Iterator[Cell]:
        for name in self.section.models:
            output = probed_results(AS_THEY_COME, name)
            yield Cell(self.study, AS_THEY_COME, name, Role.EVALUATED, output, model=name)
        for corpus in self.section.trained_on:
            for alias in self.prediction.section.encoders:
                for method in self.prediction.section.methods:
                    name, seeds = f"{method}__{alias}", self.prediction.seeds_of(corpus)
                    cell = Cell(
                        self.study, corpus, name, Role.EVALUATED, probed_results(corpus, name)
                    )
                    yield replace(cell, seeds=seeds, method=method, model=alias, trained_on=corpus)

    def runs_of(self, cell: Cell) -> Runs:
        """Read a cell's records, with the model's own answers if it was asked."""
        runs = read_runs(cell.files)
        if cell.trained_on or not runs:
            return runs
        return [with_stored_answers(cell.model, replace(runs[0], provenance=self.provenance(cell)))]

    def find_changes(self, cell: Cell) -> list[str]:
        if not (record := self.provenance(cell)):
            return []
        now = {"digits": self.section.digits}
        if not cell.trained_on:
            now |= evaluation_settings(self.section.models[cell.model].as_model(), Training())
            del now["tolerance"]
        return differing_settings(record["settings"], now)

    def cell_in_words(self, cell: Cell, joint: str = ", ") -> str:
        if cell.trained_on:
            method = self.prediction.method_in_words(cell.method)
            return (
                method
                if len(self.prediction.section.encoders) == 1
                else joint.join([method, cell.model])
            )
        names = [entry.model for entry in self.section.models.values()]
        named = self.section.models[cell.model].model
        name = self.provenance(cell).get("model", named).rstrip("/").rpartition("/")[2]
        return f"{name} ({cell.model})" if names.count(named) > 1 else name

    def title(self, corpus: str) -> str:
        return "Probes" if corpus == AS_THEY_COME else self.prediction.title(corpus)

    def place_of(self, cell: Cell) -> Name:
        if cell.trained_on:
            return self.prediction.corpus_name(cell.corpus)
        return Name(cell.corpus, self.title(cell.corpus))

    def setting_of(self, cell: Cell) -> Setting:
        facts = {"n": self.metrics(cell)["size_n"], "note": "generated numbers", "generated": True}
        return super().setting_of(cell).model_copy(update=facts)

    def subjects(self) -> list[str]:
        return ["probes"] if self.cells else []
