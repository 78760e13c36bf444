"""The cells that the parameters ask for. A cell is one row of results: a model on a test set.

Files of removed cells stay on disk, so cells are never found by listing folders.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from numbench.config.encodings import with_encoding
from numbench.config.models import UNTUNED
from numbench.config.params import STUDIES, Params
from numbench.config.studies import has_arms
from numbench.io import paths
from numbench.io.files import write_json
from numbench.io.records import read_corpus_record, read_record, was_written

EncoderOrder = Mapping[str, list[str]]  # Each study's encoders, in the order that they first came.


@dataclass(frozen=True)
class Cell:
    """One row of results, and where its predictions lie."""

    study: str
    corpus: str
    method: str  # Such as `cel_median`, `mask_on_num` or `tfidf`.
    folder: Path
    seeds: tuple[int, ...] = (0,)
    encoder: str | None = None
    model: str | None = None  # The method or training arm whose weights it tests.
    suffix: str = ""  # `__<alias>`, for any encoder but the one that the study had first.
    is_scored_alone: bool = False  # It may have answered only a part of the test set.
    encoding: str = ""  # If it is not the study's default. `method` and `model` then end in it.
    is_written: bool = False  # Its model wrote its guesses at hidden numerals, and ranked none.

    def without_encoding(self, name: str) -> str:
        """Return the name of its `method` or its `model` without the encoding at the end."""
        return name.removesuffix(with_encoding("", self.encoding))

    @property
    def name(self) -> str:
        """What the tables call it."""
        return self.method + self.suffix

    @property
    def key(self) -> str:
        """Its name with its study and corpus, which is also its path in metrics/."""
        return f"{self.study}/{self.corpus}/{self.name}"

    @property
    def full_key(self) -> str:
        """Its key with the encoder always spelt out, which is the same in any workspace."""
        return f"{self.key}__{self.encoder}" if self.encoder and not self.suffix else self.key

    @property
    def has_arms(self) -> bool:
        """Whether its study trains on one arm and tests on another."""
        return has_arms(self.study)

    @property
    def tested_arm(self) -> str:
        """The arm that a model of a study with arms is tested on."""
        return self.without_encoding(self.method).partition("_on_")[2]

    @property
    def is_baseline(self) -> bool:
        return self.folder.name == "baselines"

    @property
    def is_evaluated(self) -> bool:
        """Whether its model is one of `prediction.models` or `own_models`."""
        return self.folder == paths.evaluated_results(self.corpus, self.method)

    @property
    def is_trained(self) -> bool:
        return self.model not in (None, UNTUNED)

    @property
    def is_median(self) -> bool:
        """Whether it only decodes another cell's model in another way."""
        return not self.has_arms and self.model not in (None, self.method)

    @property
    def files(self) -> list[Path]:
        """Its predictions at each seed."""
        return [paths.predictions_file(self.folder, self.method, seed) for seed in self.seeds]

    @property
    def has_been_run(self) -> bool:
        """Whether it has predictions at every seed."""
        return all(file.is_file() for file in self.files)


def cells_of(params: Params, order: EncoderOrder | None = None) -> list[Cell]:
    """Every cell, in the order of the tables' rows. `order` is by default this workspace's."""
    order = encoder_order(params, order)
    cells: list[Cell] = []
    for study in STUDIES:
        for corpus in params.corpora_of(study):
            cells += _baselines(params, study, corpus)
            cells += _models(params, study, corpus, order[study])
            cells += _evaluated(params, study, corpus)
            cells += _outside(params, study, corpus)
    for probes in params.prediction.probes:
        cells += _baselines(params, "prediction", probes)
        cells += _evaluated(params, "prediction", probes)
    return cells


def on_leaderboard(cells: Iterable[Cell], is_written: bool) -> list[Cell]:
    """The cells whose guesses were written, or else ranked. The baselines stand beside both."""
    rows = [cell for cell in cells if cell.study == "prediction" and not cell.is_median]
    rows = [cell for cell in rows if cell.is_baseline or cell.is_written == is_written]
    return rows if any(cell.is_scored_alone for cell in rows) else []


def cells_by_corpus(params: Params) -> dict[tuple[str, str], list[Cell]]:
    """The cells of each study and corpus. No baseline answers a corpus's questions."""
    grouped: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells_of(params):
        is_impossible = (
            cell.is_baseline
            and cell.has_arms
            and read_corpus_record(cell.study, cell.corpus).get("content") == "questions"
        )
        if not is_impossible:
            grouped.setdefault((cell.study, cell.corpus), []).append(cell)
    return grouped


def encoder_order(params: Params, known: EncoderOrder | None = None) -> EncoderOrder:
    """The encoders that each study is known to have had, followed by its new ones.

    The earliest of those in use gives its cells short names. So `cel` stays the same model when
    the list in params.yaml is reordered, or another encoder is put before it.
    """
    known = read_record(paths.ENCODER_ORDER) if known is None else known
    return {
        study: list(dict.fromkeys([*known.get(study, []), *getattr(params, study).encoders]))
        for study in STUDIES
    }


def remember_encoder_order(params: Params) -> None:
    """Store the order beside the predictions, where git keeps it."""
    write_json(paths.ENCODER_ORDER, encoder_order(params))


def _baselines(params: Params, study: str, corpus: str) -> Iterator[Cell]:
    for name in getattr(getattr(params, study), "baselines", []):
        yield Cell(study, corpus, name, paths.results(study, corpus) / "baselines")


def _models(params: Params, study: str, corpus: str, order: list[str]) -> Iterator[Cell]:
    aliases = getattr(params, study).encoders
    for alias in aliases:
        suffix = "" if alias == min(aliases, key=order.index) else f"__{alias}"
        for encoding in ["", *params.rival_encodings(study)]:
            for names in _methods(params, study, corpus):
                if encoding and names[0] == UNTUNED:  # It would never have learnt the encoding.
                    continue
                model, method = (with_encoding(name, encoding) for name in names)
                folder = paths.model_results(study, corpus, model, alias)
                seeds = (0,) if model == UNTUNED else tuple(params.seeds)
                yield Cell(
                    study, corpus, method, folder, seeds, alias, model, suffix, encoding=encoding
                )


def _methods(params: Params, study: str, corpus: str) -> Iterator[tuple[str, str]]:
    """Each method or training arm, paired with each cell that its model gives."""
    settings = getattr(params, study)
    if has_arms(study):
        for arm in settings.train_arms:
            yield from ((arm, f"{arm}_on_{tested}") for tested in settings.test_arms)
        return
    for method in settings.methods_on(corpus):
        yield method, method
        if method in settings.median_decoding:
            yield method, f"{method}_median"


def _evaluated(params: Params, study: str, corpus: str) -> Iterator[Cell]:
    for name, entry in getattr(params, study).evaluated().items():
        folder = paths.evaluated_results(corpus, name)
        if record := read_record(paths.provenance_file(folder)):
            is_written = was_written(record)
        else:
            is_written = entry.wants_writing or bool(entry.as_model().url)
        yield Cell(study, corpus, name, folder, is_scored_alone=True, is_written=is_written)


def _outside(params: Params, study: str, corpus: str) -> Iterator[Cell]:
    for name, entry in params.outside.items():
        if (entry.study, entry.corpus) == (study, corpus):
            folder = paths.results(study, corpus) / f"outside-{name}"
            yield Cell(study, corpus, entry.cell or name, folder, is_scored_alone=entry.partial)
