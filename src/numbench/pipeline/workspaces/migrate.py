"""Adding to the records of version 0.1 the settings that made their results.

That version stored no settings. They are never taken from today's params.yaml, which can have been
edited since. They come from the model's own folder or else from dvc.lock, as it was in the commit
that last wrote the record: it holds the parameters that each stage was really run with.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from numbench.config.base import parse_yaml
from numbench.config.corpora import Corpus, CorpusFile
from numbench.io import paths
from numbench.io.files import read_json
from numbench.io.git import ask_git, read_at_revision
from numbench.io.provenance import StoredSettings
from numbench.io.records import read_record
from numbench.runs.store import read_provenance_files
from numbench.studies.encoders.params import Sample
from numbench.studies.encoders.settings import STUDY_KINDS, UNTUNED, model_settings, settings_in
from numbench.studies.masking.params import Transfer

_LOCK = Path("dvc.lock")
Record = Mapping[str, Any]  # A corpus.json or a provenance, as that version wrote it.


@dataclass
class Migration:
    """The records to write, and those whose settings could not be found."""

    records: dict[Path, Record] = field(default_factory=dict)
    unknown: list[Path] = field(default_factory=list)

    def add(self, path: Path, record: Record, additions: Record | None) -> None:
        """Note what is to be added to a record, or that it is not known."""
        if additions is None:
            self.unknown.append(path)
        else:
            self.records[path] = {**record, **additions}


def plan_migration() -> Migration:
    """Go through every stored result, also of cells that params.yaml no longer asks for."""
    migration = Migration()
    for path in sorted(paths.PREDICTIONS.glob("*/*/corpus.json")):
        _, study, corpus, _ = path.parts
        if study not in STUDY_KINDS:  # The decoders came later, and keep their settings elsewhere.
            continue
        if "settings" not in (about := read_json(path)):
            migration.add(path, about, _corpus_additions(study, corpus))
        for folder in sorted(path.parent.glob("*__*/")):
            for seed, record in read_provenance_files(folder).items():
                if "settings" not in record:
                    additions = _model_additions(folder, seed, record)
                    migration.add(paths.provenance_file(folder, seed), record, additions)
    return migration


class _Snapshot:
    """The workspace as it was when a file was written: its commit, or now if it has none."""

    def __init__(self, file: Path) -> None:
        commit = (ask_git("log", "-1", "--format=%H", "--", str(file)) or b"").decode().strip()
        is_committed = commit and read_at_revision(commit, file) == file.read_bytes()
        self.commit = commit if is_committed else None

    def read(self, path: Path) -> bytes | None:
        """Read a file as it was then."""
        if self.commit:
            return read_at_revision(self.commit, path)
        return path.read_bytes() if path.is_file() else None

    def corpus_record(self, study: str, corpus: str) -> Record:
        """Return the corpus's record as it was at that commit."""
        return json.loads(self.read(paths.corpus_record(study, corpus)) or "{}")

    def parameters_of(self, output: Path) -> dict[str, Any]:
        """Return the parameters of the stage that wrote `output`, nested as in params.yaml."""
        nested: dict[str, Any] = {}
        by_output = _parameters_by_output(self.read(_LOCK) or b"{}")
        for dotted, value in by_output.get(output.as_posix(), {}).items():
            *sections, key = dotted.split(".")
            section = nested
            for name in sections:
                section = section.setdefault(name, {})
            section[key] = value
        return nested


@cache
def _parameters_by_output(lock: bytes) -> dict[str, dict[str, Any]]:
    return {
        output["path"]: stage.get("params", {}).get(str(paths.PARAMS), {})
        for stage in parse_yaml(lock, str(_LOCK)).get("stages", {}).values()
        for output in stage.get("outs", [])
    }


def _corpus_additions(study: str, corpus: str) -> Record | None:
    """Find the settings that a corpus's examples were made with, or None if not known."""
    path = paths.corpus_record(study, corpus)
    then = _Snapshot(path)
    if not (section := then.parameters_of(path).get(study)):
        return None
    if transfer := section.get("transfers", {}).get(corpus):
        name, selection = transfer["target"], {"transfer": Transfer(**transfer).model_dump()}
    else:
        sample = section["corpora"][corpus].get("sample", {})
        name, selection = corpus, {"sample": Sample(**sample).recorded()}
    prepared = then.parameters_of(paths.prepared(name))
    for key, kind in (("corpora", Corpus), ("files", CorpusFile)):
        if key in prepared:
            entry = {"split": "grouped"} | prepared[key][name]  # The default of that time.
            return {"settings": {"corpus": kind(**entry).recorded(), **selection}}
    return None


def _model_additions(results: Path, seed: int, record: Record) -> Record | None:
    """Find the settings and examples that a model was run with, or None if not known."""
    _, study, corpus, folder_name = results.parts
    name, _, alias = folder_name.partition("__")
    then = _Snapshot(paths.provenance_file(results, seed))
    if not (tested := then.corpus_record(study, corpus)):
        return None
    additions: dict[str, Any] = {"tested_on": {"examples": tested["examples"]}}
    source = tested.get("source", corpus)
    if name == UNTUNED:
        params = then.parameters_of(results)
        settings = model_settings(params, study, corpus, name) if params else None
    else:
        settings = _trained_settings(then, record, study, source, name, alias, seed)
        if trained := then.corpus_record(study, source):
            additions["trained_on"] = {"examples": trained["examples"]}
    return None if settings is None else {"settings": settings, **additions}


def _trained_settings(
    then: _Snapshot, record: Record, study: str, corpus: str, name: str, alias: str, seed: int
) -> StoredSettings | None:
    """Find a trained model's settings, or None if the lock could be of a later training."""
    model = paths.model(study, corpus, name, alias, seed)
    of_the_model = read_record(model / "provenance.json")
    if of_the_model == record:
        return settings_in(read_json(model / "numbench.json"))
    was_retrained = of_the_model and not then.commit
    if was_retrained or not (params := then.parameters_of(model)):
        return None
    settings = model_settings(params, study, corpus, name)
    # A record has one validation score for each epoch.
    return settings if settings["training"]["epochs"] == len(record["validation"]) else None
