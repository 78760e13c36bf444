"""The cells that the parameters ask for. Files of removed cells stay on disk, so never glob."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from numbench.common import layout
from numbench.workspace.params import STUDIES, Params


@dataclass(frozen=True)
class Cell:
    study: str
    corpus: str
    method: str  # Such as `cel_median`, `mask_on_num` or `tfidf`.
    folder: Path
    seeds: tuple[int, ...] = (0,)
    encoder: str | None = None
    suffix: str = ""  # `__<alias>` for any encoder but the study's first.
    is_median: bool = False  # Another decoding of a method's model, and no model of its own.

    @property
    def name(self) -> str:
        return self.method + self.suffix

    @property
    def key(self) -> str:
        return f"{self.study}/{self.corpus}/{self.name}"

    @property
    def is_baseline(self) -> bool:
        return self.folder.name == "baselines"

    @property
    def files(self) -> list[Path]:
        return [layout.predictions_file(self.folder, self.method, seed) for seed in self.seeds]

    @property
    def has_been_run(self) -> bool:
        """At every seed."""
        return all(file.is_file() for file in self.files)


def cells_of(params: Params) -> list[Cell]:
    """In the order of the tables' rows. Baselines of a corpus of questions are never run."""
    return [
        cell
        for study in STUDIES
        for corpus in params.corpora_of(study)
        for cells in (_baselines, _models, _outside)
        for cell in cells(params, study, corpus)
    ]


def _baselines(params: Params, study: str, corpus: str) -> Iterator[Cell]:
    for name in getattr(getattr(params, study), "baselines", []):
        yield Cell(study, corpus, name, layout.results(study, corpus) / "baselines")


def _models(params: Params, study: str, corpus: str) -> Iterator[Cell]:
    settings = getattr(params, study)
    for index, alias in enumerate(settings.encoders):
        for trained, method in _methods(params, study, corpus):
            folder = layout.model_results(study, corpus, trained, alias)
            seeds = (0,) if trained == "mwp" else tuple(params.seeds)
            suffix = f"__{alias}" if index else ""
            is_median = study == "prediction" and method != trained
            yield Cell(study, corpus, method, folder, seeds, alias, suffix, is_median)


def _methods(params: Params, study: str, corpus: str) -> Iterator[tuple[str, str]]:
    """What is trained, and each cell that it gives."""
    settings = getattr(params, study)
    if study != "prediction":
        for arm in settings.train_arms:
            yield from ((arm, f"{arm}_on_{tested}") for tested in settings.test_arms)
        return
    for method in settings.methods_on(corpus):
        yield method, method
        if method in settings.median_decoding:
            yield method, f"{method}_median"


def _outside(params: Params, study: str, corpus: str) -> Iterator[Cell]:
    for name, entry in params.outside.items():
        if (entry.study, entry.corpus) == (study, corpus):
            yield Cell(
                study, corpus, entry.cell or name, layout.results(study, corpus) / f"outside-{name}"
            )
