"""The cells and corpora of a study that fine-tunes encoders, with what has changed since a run."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from numbench.io import paths
from numbench.io.files import write_json
from numbench.io.provenance import Provenance, StoredSettings
from numbench.io.records import CorpusRecord, Mark, Metrics, Sizes, read_record
from numbench.report.glossary import with_key
from numbench.report.results import Results, Workspace
from numbench.report.staleness import differing_settings
from numbench.report.table import Name, Terms
from numbench.runs.cell import Cell, Role
from numbench.runs.claims import Setting
from numbench.runs.scores import by_test_set, score_test_set
from numbench.runs.store import read_corpus_record, read_provenance, read_record_at
from numbench.scoring.gradings import GRADINGS
from numbench.scoring.metric import Grading
from numbench.studies.encoders.params import EncoderSection
from numbench.studies.encoders.settings import (
    STUDY_KINDS,
    grading_name,
    model_settings,
    with_encoding,
)
from numbench.studies.encoders.words import (
    BASELINES,
    CORPORA,
    ENCODERS,
    ENCODING_MEANINGS,
    GENERATED_PROBES,
)

_SHA256_LENGTH = 64


class EncoderResults(Results, ABC):
    """A study in which each encoder is trained in several ways on each corpus."""

    section: EncoderSection
    papers_encoder: ClassVar[str] = ""  # The one that the study's paper used.

    @abstractmethod
    def ways_of_training(self, cell: Cell) -> Iterable[Cell]:
        """Fill in a cell that has only its corpus and encoder: once for each method, or arm."""

    @abstractmethod
    def training_in_words(self, cell: Cell) -> list[str]:
        """Say how an encoder's cell was trained and tested, in one or more parts."""

    @abstractmethod
    def terms_of_training(self, cell: Cell) -> Terms:
        """Explain those parts."""

    @abstractmethod
    def unit_of(self, corpus: str) -> str:
        """Say what a corpus's examples are, such as `numerals`."""

    # Cells

    @property
    def corpora(self) -> list[str]:
        """The names of the test sets that trained models have."""
        return list(self.section.corpora)

    @property
    def default_encoding(self) -> str:
        return STUDY_KINDS[self.study].default_encoding

    @property
    def rival_encodings(self) -> list[str]:
        """The encodings that are compared with the default, which is always run."""
        return [name for name in self.section.encodings if name != self.default_encoding]

    def encoder_order(self) -> list[str]:
        """List the encoders that the study is known to have had, followed by its new ones.

        The earliest of those in use gives its cells short names. So `cel` stays the same model when
        the list in params.yaml is reordered, or another encoder is put before it.
        """
        if revision := self.workspace.revision:
            known = read_record_at(revision, paths.ENCODER_ORDER)
        else:
            known = read_record(paths.ENCODER_ORDER)
        return list(dict.fromkeys([*known.get(self.study, []), *self.section.encoders]))

    def baseline_cells(self, corpus: str, names: Iterable[str], test_arm: str = "") -> list[Cell]:
        output = paths.results(self.study, corpus) / "baselines"
        common: dict[str, Any] = {"test_arm": test_arm, "trained_on": self.source_of(corpus)}
        return [
            Cell(self.study, corpus, x, Role.BASELINE, output, method=x, **common) for x in names
        ]

    def encoder_cells(self, corpus: str) -> Iterator[Cell]:
        """Make a cell for each encoder, encoding and way of training on a corpus."""
        aliases, order = self.section.encoders, self.encoder_order()
        seeds, source = self.seeds_of(corpus), self.source_of(corpus)
        for alias in aliases:
            suffix = "" if alias == min(aliases, key=order.index) else f"__{alias}"
            blank = Cell(self.study, corpus, "", Role.TRAINED, Path(), seeds, model=alias)
            for encoding in ["", *self.rival_encodings]:
                begun = replace(blank, encoding=encoding, suffix=suffix, trained_on=source)
                for cell in self.ways_of_training(begun):
                    output = paths.model_results(self.study, corpus, weights_name(cell), alias)
                    yield replace(cell, stem=with_encoding(cell.stem, encoding), output=output)

    def outside_cells(self, corpus: str, has_arms: bool = False) -> Iterator[Cell]:
        for name, entry in self.params.outside.items():
            if (entry.study, entry.corpus) == (self.study, corpus):
                yield Cell(
                    self.study,
                    corpus,
                    entry.cell or name,
                    Role.OUTSIDE,
                    paths.results(self.study, corpus) / f"outside-{name}",
                    model=name,
                    test_arm=entry.arm if has_arms else "",
                    is_scored_alone=entry.partial,
                )

    def cells_on(self, corpus: str, is_written: bool = False) -> list[Cell]:
        """Return one corpus's cells. Those whose guesses were written stand apart."""
        return [x for x in self.cells if (x.corpus, x.is_written) == (corpus, is_written)]

    def rows(self, corpus: str, is_written: bool = False) -> list[Cell]:
        """Return the cells that stand together in a table or a plot.

        Where every model answered a part of the test set, the baselines' scores on the whole would
        mislead. The leaderboard has them on the models' part.
        """
        cells = self.cells_on(corpus, is_written)
        models = [cell for cell in cells if cell.role is not Role.BASELINE]
        is_all_parts = any(map(self.part_mark, models)) and all(x.is_scored_alone for x in models)
        return models if is_all_parts else cells

    def provenance(self, cell: Cell) -> Provenance:
        return super().provenance(cell) if self.metrics(cell) else {}

    def setting_of(self, cell: Cell) -> Setting:
        about = self.about(cell.corpus)
        facts = {"note": about["note"], "generated": about["generated"], "encoder": cell.encoder}
        return super().setting_of(cell).model_copy(update=facts)

    # Corpora

    def about(self, corpus: str) -> CorpusRecord:
        return read_corpus_record(self.study, corpus)

    def grading(self, corpus: str) -> Grading:
        return GRADINGS[grading_name(self.study, corpus)]

    def source_of(self, corpus: str) -> str:
        """Return the corpus that the models of a test set are trained on."""
        return corpus

    def seeds_of(self, corpus: str) -> tuple[int, ...]:
        """Return the seeds that the models of a test set are trained at."""
        entry = self.section.corpora.get(self.source_of(corpus))
        return tuple((entry and entry.seeds) or self.params.seeds)

    def is_the_papers(self, corpus: str) -> bool:
        """Say whether the papers print figures for a corpus. A user's file can have its name."""
        return corpus in CORPORA and corpus in self.params.corpora

    def marks(self, corpus: str) -> list[Mark]:
        """Return each of `generated`, `stand-in` and `sample` that holds for a corpus."""
        about = self.about(corpus)
        marks: list[Mark] = ["generated"] if about.get("generated") else []
        marks += about.get("marks", [])
        used, whole = self.sizes(corpus), about.get("available", {})
        if any(used.get(split) != whole.get(split) for split in ("train", "test")):
            marks.append("sample")
        return list(dict.fromkeys(marks))

    def sizes(self, corpus: str) -> Sizes:
        """Count the examples that the models had, even if the corpus has been sampled anew."""
        records = [self.provenance(cell) for cell in self.cells_on(corpus) if cell.encoder]
        used = [record["tested_on"]["examples"] for record in records if "tested_on" in record]
        return max(used, key=used.count, default=self.about(corpus).get("examples", {}))

    # Words

    def title(self, corpus: str) -> str:
        return CORPORA[corpus].title if self.is_the_papers(corpus) else corpus

    def unmarked_corpus(self, corpus: str) -> str:
        """Say what a corpus is, such as `scientific papers`."""
        if self.is_the_papers(corpus):
            return CORPORA[corpus].words
        entry = self.params.corpora.get(corpus)
        if entry and entry.sources == [corpus] and corpus in GENERATED_PROBES:
            return GENERATED_PROBES[corpus]
        return self.title(corpus)

    def capitalised_corpus(self, corpus: str) -> str:
        """Say what a corpus is at the start of a sentence. A user's name stays as it is."""
        words = self.unmarked_corpus(corpus)
        return words[0].upper() + words[1:] if self.is_the_papers(corpus) else words

    def corpus_name(self, corpus: str) -> Name:
        """Name a corpus with its marks: `SP (stand-in)`, and `scientific papers (stand-in)`."""
        marks = f" ({', '.join(found)})" if (found := self.marks(corpus)) else ""
        return Name(self.title(corpus) + marks, self.unmarked_corpus(corpus) + marks)

    def place_of(self, cell: Cell) -> Name:
        return self.corpus_name(cell.corpus)

    def subjects(self) -> list[str]:
        return [self.unmarked_corpus(corpus) for corpus in self.section.corpora]

    def cell_in_words(self, cell: Cell, joint: str = ", ") -> str:
        if cell.role is Role.BASELINE:
            return BASELINES[cell.method]
        if not cell.encoder:
            return cell.name
        parts = self.training_in_words(cell)
        if cell.encoding:
            parts.append(f"{cell.encoding} encoding")
        if cell.suffix:
            parts.append(cell.encoder)
        return joint.join(parts)

    def encoder_name(self, alias: str) -> str:
        """Name the model that was run under an alias or, if none was, the one that would be."""
        records = [self.provenance(cell) for cell in self.cells if cell.encoder == alias]
        local = f"{alias} (a local folder)"
        names = [local if _is_local_encoder(x) else x["model"] for x in records if x]
        planned = self.params.encoders.get(alias)
        return " or ".join(dict.fromkeys(names)) or (planned.model if planned else local)

    def encoder_in_words(self, alias: str) -> str:
        name = self.encoder_name(alias)
        return ENCODERS.get(name, name)

    def part_mark(self, cell: Cell) -> str:
        """Return the words that follow a cell which was scored on a part of the test set."""
        if not cell.is_scored_alone or not (metrics := self.metrics(cell)):
            return ""
        whole = self.provenance(cell)["tested_on"]["examples"]["test"]
        return f" (on {metrics['n']:,} of {whole:,})" if metrics["n"] < whole else ""

    def marks_of(self, cell: Cell) -> str:
        return self.part_mark(cell) + super().marks_of(cell)

    def terms(self) -> Terms:
        known = (corpus for name, corpus in CORPORA.items() if self.is_the_papers(name))
        return {corpus.title: corpus.meaning or corpus.words for corpus in known}

    def terms_of(self, cell: Cell) -> Terms:
        if cell.role is Role.BASELINE:
            name = with_key(BASELINES[cell.method], cell.method)
            return {name: "a baseline with no language model"}
        terms = self.terms_of_training(cell) if cell.encoder else {}
        if cell.encoding in ENCODING_MEANINGS:
            terms[cell.encoding] = ENCODING_MEANINGS[cell.encoding]
        return terms

    # What has changed since a cell was run. What was not recorded cannot differ.

    def find_changes(self, cell: Cell) -> Iterator[str]:
        if not (metrics := self.metrics(cell)):
            return
        if not cell.has_been_run or metrics.get("seeds", 1) != len(cell.seeds):
            yield "seeds"
        source = self.source_of(cell.corpus)
        for corpus in (source, cell.corpus):
            if now := self.examples_settings(corpus):
                recorded = self.about(corpus).get("settings", {})
                yield from (key for key, value in recorded.items() if now.get(key) != value)
        for record in read_provenance(cell).values():
            used = (source, record.get("trained_on")), (cell.corpus, record.get("tested_on"))
            for corpus, then in used:
                about = self.about(corpus)
                if any(about.get(key, value) != value for key, value in (then or {}).items()):
                    yield "examples"
            if cell.encoder and not self._is_same_encoder(cell.encoder, record):
                yield "encoder"
            if "settings" in record:
                yield from differing_settings(record["settings"], self.settings_now(cell))

    def examples_settings(self, corpus: str) -> StoredSettings:
        """Return the settings that would choose a corpus's examples today. Probes have none."""
        if corpus not in self.section.corpora:
            return {}
        sample = self.section.corpora[corpus].sample
        return {"sample": sample.recorded(), "corpus": self.corpus_settings(corpus)}

    def corpus_settings(self, corpus: str) -> StoredSettings:
        return (self.params.corpora.get(corpus) or self.params.files[corpus]).recorded()

    def settings_now(self, cell: Cell) -> StoredSettings:
        """Return the settings that a run of the cell would record today."""
        if cell.role is Role.OUTSIDE:
            return self.params.outside[cell.model].model_dump()
        content = self.params.model_dump(by_alias=True, exclude_unset=True)
        name = cell.method or cell.arm
        return model_settings(content, self.study, cell.trained_on, name, cell.encoding)

    def _is_same_encoder(self, alias: str, record: Provenance) -> bool:
        """Compare names, and revisions if one is pinned. A folder's content is not read."""
        if folder := self.params.encoder_folders.get(alias):
            names = Path(folder).name, Path(folder).resolve().name
            return _is_local_encoder(record) and record["model"] in names
        wanted = self.params.encoders[alias]
        commit = re.fullmatch("[0-9a-f]{7,40}", wanted.revision or "")
        is_same_commit = commit is None or record["revision"].startswith(commit[0])
        return record["model"] == wanted.model and is_same_commit


def encoder_studies(workspace: Workspace) -> list[EncoderResults]:
    """Return the results of each study that fine-tunes encoders."""
    return [each for each in workspace.results.values() if isinstance(each, EncoderResults)]


def score_with_encoders(
    results: EncoderResults, complete: Callable[[Cell, Metrics], Metrics] | None = None
) -> Iterator[tuple[str, Metrics]]:
    """Score each cell. With several encoders, the first one's are stored under its alias too."""
    for cells in by_test_set(results.cells):
        for cell, metrics in score_test_set(cells).items():
            completed = complete(cell, metrics) if complete else metrics
            yield cell.key, completed
            if len(results.section.encoders) > 1 and cell.full_key != cell.key:
                yield cell.full_key, completed


def weights_name(cell: Cell) -> str:
    """Name the model that a cell tests, as its folder does: `cel` for `cel_median`."""
    return with_encoding(cell.method or cell.arm, cell.encoding)


def remember_encoder_order(workspace: Workspace) -> None:
    """Store each study's order of encoders beside the predictions, where git keeps it."""
    order = {results.study: results.encoder_order() for results in encoder_studies(workspace)}
    write_json(paths.ENCODER_ORDER, order)


def _is_local_encoder(provenance: Provenance) -> bool:
    """Say whether the encoder was a user's folder, whose revision is a SHA-256 and no commit."""
    return len(provenance["revision"]) == _SHA256_LENGTH
