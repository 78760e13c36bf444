"""The cells of the prediction study, and the words for its methods."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from numbench.config.evaluated import evaluation_settings
from numbench.config.training import training_for
from numbench.io import paths
from numbench.io.provenance import StoredSettings, was_written
from numbench.report.glossary import with_key
from numbench.report.table import Terms
from numbench.runs.cell import Cell, Role
from numbench.runs.store import read_provenance
from numbench.studies.encoders.results import EncoderResults
from numbench.studies.encoders.settings import UNTUNED
from numbench.studies.prediction.params import PredictionSection


class MethodWords(NamedTuple):
    """A method's name in words, and what the glossary says of it."""

    words: str
    meaning: str


METHODS = {
    "mwp": MethodWords("untuned", "the encoder as it comes, with no fine-tuning"),
    "cel": MethodWords(
        "cross-entropy", "fine-tuned with cross-entropy, to choose from a vocabulary of numerals"
    ),
    "ln": MethodWords(
        "Loss_NUM", "fine-tuned with Loss_NUM: cross-entropy that weighs a miss by its size"
    ),
    "ln_batch": MethodWords("Loss_NUM by batch", "Loss_NUM with one weight for a whole batch"),
    "reg": MethodWords("regression", "fine-tuned by regression, to give one number"),
    "ntl": MethodWords(
        "Number Token Loss", "cross-entropy, plus the expected log distance from the answer"
    ),
    "dexp": MethodWords(
        "exponent and mantissa", "fine-tuned to give a power of ten, and then a value within it"
    ),
    "knn": MethodWords(
        "nearest neighbours",
        "cross-entropy, mixed with the answers of the nearest training examples",
    ),
    "hybrid": MethodWords(
        "our hybrid",
        "our method: it chooses from a vocabulary, copies from the text, or recalls training",
    ),
}
_MEDIAN = "median answer"


class PredictionResults(EncoderResults):
    """Each method and each model on each corpus, and the models on probes such as NumerSense."""

    section: PredictionSection
    papers_encoder = "BERT-base"

    def list_cells(self) -> Iterator[Cell]:
        for corpus in self.corpora:
            yield from self.baseline_cells(corpus, self.section.baselines)
            yield from self.encoder_cells(corpus)
            yield from self._evaluated_cells(corpus)
            yield from self.outside_cells(corpus)
        for probes in self.section.probes:
            yield from self.baseline_cells(probes, self.section.baselines)
            yield from self._evaluated_cells(probes)

    def ways_of_training(self, cell: Cell) -> Iterator[Cell]:
        for method in self.section.methods_on(cell.corpus):
            own = replace(cell, stem=method, method=method)
            if method == UNTUNED:
                if cell.encoding:  # It would never have learnt the encoding.
                    continue
                own = replace(own, role=Role.UNTUNED, seeds=(0,))
            yield own
            if method in self.section.median_decoding:
                yield replace(own, stem=f"{method}_median", is_median=True)

    def settings_now(self, cell: Cell) -> StoredSettings:
        if cell.role is not Role.EVALUATED:
            return super().settings_now(cell)
        section = self.section.model_dump(by_alias=True, exclude_unset=True)
        section["corpora"].setdefault(cell.corpus, {})
        entry = self.section.evaluated()[cell.model]
        return evaluation_settings(entry, training_for(section, cell.corpus, {}))

    def unit_of(self, corpus: str) -> str:
        return "numerals"

    def title(self, corpus: str) -> str:
        return "NumerSense" if corpus in self.section.probes else super().title(corpus)

    def method_in_words(self, method: str) -> str:
        """Name a method in words. A user's keeps its name, even if that is one of ours."""
        return METHODS[method].words if self._is_built_in(method) else method

    def cell_in_words(self, cell: Cell, joint: str = ", ") -> str:
        if cell.role is Role.EVALUATED and cell.model in self.section.models:
            return self._real_name(cell)
        return super().cell_in_words(cell, joint)

    def training_in_words(self, cell: Cell) -> list[str]:
        method = self.method_in_words(cell.method)
        return [method, _MEDIAN] if cell.is_median else [method]

    def terms_of_training(self, cell: Cell) -> Terms:
        terms = {}
        if self._is_built_in(cell.method):
            words, meaning = METHODS[cell.method]
            terms[with_key(words, cell.method)] = meaning
        if cell.is_median:
            terms[_MEDIAN] = "the model answers with the median of what it expects"
        return terms

    def terms(self) -> Terms:
        own = {"NumerSense": "everyday facts, with a number word hidden", "REG": "regression"}
        return super().terms() | own

    def _is_built_in(self, method: str) -> bool:
        return method in METHODS and method not in self.section.own_methods

    def _evaluated_cells(self, corpus: str) -> Iterator[Cell]:
        for name, entry in self.section.evaluated().items():
            output = paths.evaluated_results(corpus, name)
            cell = Cell(
                self.study, corpus, name, Role.EVALUATED, output, model=name, is_scored_alone=True
            )
            if records := read_provenance(cell):
                is_written = was_written(records[0])
            else:
                is_written = entry.wants_writing or bool(entry.as_model().url)
            yield replace(cell, is_written=is_written)

    def _real_name(self, cell: Cell) -> str:
        """Name a published or served model, and add its alias if another has that name too."""
        names = {
            alias: entry.model.rstrip("/").rpartition("/")[2] + (" (served)" if entry.url else "")
            for alias, entry in self.section.models.items()
        }
        name = names[cell.model]
        ran = self.provenance(cell).get("model", name).rpartition("/")[2]
        if not name.startswith(ran):  # params.yaml has named another model since.
            return ran
        return f"{name} ({cell.model})" if list(names.values()).count(name) > 1 else name
