"""The cells of a study with arms, and the words for each arm."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from numbench.io.provenance import StoredSettings
from numbench.report.glossary import with_key
from numbench.report.table import Terms
from numbench.runs.cell import Cell
from numbench.studies.encoders.results import EncoderResults
from numbench.studies.masking.params import ArmSection, MaskingSection

ORIGINAL = "num"  # The arm that leaves a text as it is.


class ArmWords(NamedTuple):
    """An arm's name in words, and what the glossary says of it."""

    words: str
    meaning: str


ARM_WORDS = {
    "num": ArmWords("original", "the original text"),
    "mask": ArmWords("masked", "the text with each run of digits or number word masked"),
    "whole": ArmWords("masked whole", "the text with each whole numeral masked"),
    "delete": ArmWords("deleted", "the text with its numbers deleted"),
    "shape": ArmWords("zeroed", "the text with each digit turned into 0"),
    "magnitude": ArmWords("size only", "the text with each number masked but for its size"),
    "shuffle": ArmWords("shuffled", "the text with numbers from other texts"),
    "words": ArmWords("words masked", "the text with other words masked, as a control"),
    "beyond": ArmWords("larger numbers", "the text with numbers above the training range"),
    "far": ArmWords("far larger numbers", "the text with numbers a million times larger"),
}


class ArmResults(EncoderResults):
    """The model of each training arm, tested on each test arm."""

    section: ArmSection

    def list_cells(self) -> Iterator[Cell]:
        for corpus in self.corpora:
            yield from self.encoder_cells(corpus)

    def ways_of_training(self, cell: Cell) -> Iterator[Cell]:
        for arm in self.section.train_arms:
            for test_arm in self.section.test_arms:
                yield replace(cell, stem=cell_stem(arm, test_arm), arm=arm, test_arm=test_arm)

    def has_questions(self, corpus: str) -> bool:
        return self.about(corpus).get("content") == "questions"

    def unit_of(self, corpus: str) -> str:
        return "questions" if self.has_questions(corpus) else "texts"

    def training_in_words(self, cell: Cell) -> list[str]:
        trained, tested = ARM_WORDS[cell.arm], ARM_WORDS[cell.test_arm]
        return [f"trained on {trained.words}", f"tested on {tested.words}"]

    def terms_of_training(self, cell: Cell) -> Terms:
        arms = {arm: ARM_WORDS[arm] for arm in (cell.arm, cell.test_arm)}
        return {with_key(words, arm): meaning for arm, (words, meaning) in arms.items()}


class MaskingResults(ArmResults):
    """Adds the baselines, the models that were run elsewhere, and the transfers."""

    section: MaskingSection
    papers_encoder = "RoBERTa"

    @property
    def corpora(self) -> list[str]:
        return [*self.section.corpora, *self.section.transfers]

    def list_cells(self) -> Iterator[Cell]:
        for corpus in self.corpora:
            if not self.has_questions(corpus):  # No baseline answers them.
                yield from self.baseline_cells(corpus, self.section.baselines, ORIGINAL)
            yield from self.encoder_cells(corpus)
            yield from self.outside_cells(corpus, has_arms=True)

    def source_of(self, corpus: str) -> str:
        transfer = self.section.transfers.get(corpus)
        return transfer.source if transfer else corpus

    def examples_settings(self, corpus: str) -> StoredSettings:
        if transfer := self.section.transfers.get(corpus):
            target = self.corpus_settings(transfer.target)
            return {"transfer": transfer.model_dump(), "corpus": target}
        return super().examples_settings(corpus)

    def is_the_papers(self, corpus: str) -> bool:
        if transfer := self.section.transfers.get(corpus):
            return self.is_the_papers(transfer.source) and self.is_the_papers(transfer.target)
        return super().is_the_papers(corpus)

    def title(self, corpus: str) -> str:
        if transfer := self.section.transfers.get(corpus):
            return f"{self.title(transfer.source)} to {self.title(transfer.target)}"
        return super().title(corpus)

    def unmarked_corpus(self, corpus: str) -> str:
        if transfer := self.section.transfers.get(corpus):
            source, target = map(self.unmarked_corpus, (transfer.source, transfer.target))
            return f"{target} after training on {source}"
        return super().unmarked_corpus(corpus)

    def terms(self) -> Terms:
        return super().terms() | {"QA": "answering questions on a passage"}


def cell_stem(arm: str, test_arm: str) -> str:
    """Name the cell that is trained on one arm and tested on another, such as `mask_on_num`."""
    return f"{arm}_on_{test_arm}"
