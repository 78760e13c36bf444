"""A cell: one row of results, which is one model's answers on one test set."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from numbench.io import paths


class Role(Enum):
    """How a cell's answers came about."""

    BASELINE = auto()  # A rule with no language model.
    UNTUNED = auto()  # One of the study's encoders, before any training.
    TRAINED = auto()
    EVALUATED = auto()  # Any model as it comes, asked by the runner.
    OUTSIDE = auto()  # A model that was run elsewhere, whose answers a user brought.


class Layout(Enum):
    """How a stage stores the provenance of its cells."""

    FILE_FOR_EACH_SEED = auto()  # provenance.seed<N>.json, beside the predictions.
    ENTRY_FOR_EACH_TASK = auto()  # One provenance.json, with an entry for each cell's `corpus`.
    ENTRY_FOR_EACH_SEED = auto()  # One provenance.json, with `settings` and an entry in `seeds`.


@dataclass(frozen=True)
class Cell:
    """What a row of results is, and where it is stored. Its study makes it from params.yaml.

    The files of removed cells stay on disk, so cells are never found by listing folders.
    """

    study: str
    corpus: str  # The test set, as its folder in metrics/ is called.
    stem: str  # What its files are called, such as `cel_median`, `mask_on_num` or `tfidf`.
    role: Role
    output: Path  # The folder that its stage writes.
    seeds: tuple[int, ...] = (0,)

    method: str = ""  # A method, a decoder's loss, or a baseline.
    arm: str = ""  # The rewrite of the texts that it was trained on.
    test_arm: str = ""
    encoding: str = ""  # Of numbers. It is empty for the study's default.
    model: str = ""  # The alias that params.yaml gives its encoder, or a model as it comes.
    trained_on: str = ""  # A corpus or a decoder's task, which need not be the test set.
    task: str = ""  # The name of a task that it is asked, as params.yaml writes it.

    is_median: bool = False  # It takes the median of another cell's distribution.
    is_written: bool = False  # Its model wrote its guesses at hidden numerals, and ranked none.
    is_scored_alone: bool = False  # It may have answered only a part of the test set.

    suffix: str = ""  # `__<alias>`, for any encoder but the one that the study had first.
    subfolder: str = ""  # Of `output`, where one stage answers several test sets.
    layout: Layout = Layout.FILE_FOR_EACH_SEED

    @property
    def name(self) -> str:
        """The name of its row in the tables."""
        return self.stem + self.suffix

    @property
    def key(self) -> str:
        """Its study, corpus and name, which is also its path in metrics/."""
        return f"{self.study}/{self.corpus}/{self.name}"

    @property
    def full_key(self) -> str:
        """Its key with the encoder always spelt out, which is the same in any workspace."""
        return f"{self.key}__{self.encoder}" if self.encoder and not self.suffix else self.key

    @property
    def encoder(self) -> str:
        """The alias of the encoder that it starts from, or "" if it has none."""
        return self.model if self.role in (Role.UNTUNED, Role.TRAINED) else ""

    @property
    def folder(self) -> Path:
        """The folder of its predictions."""
        return self.output / self.subfolder

    @property
    def files(self) -> list[Path]:
        """Its file of predictions at each seed."""
        return [paths.predictions_file(self.folder, self.stem, seed) for seed in self.seeds]

    @property
    def has_been_run(self) -> bool:
        """Whether it has predictions at every seed."""
        return all(file.is_file() for file in self.files)
