"""The one store of results: read what a workspace holds of a cell, in any release's layout."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from numbench.io import paths
from numbench.io.files import read_json
from numbench.io.git import read_at_revision
from numbench.io.provenance import Provenance
from numbench.io.records import CorpusRecord, Mark, Metrics, read_record
from numbench.io.runs import Runs, parse_run
from numbench.runs.cell import Cell, Layout

_MARKS_IN_NOTES: tuple[Mark, ...] = ("stand-in", "sample")


def metrics_file(key: str, metrics: Path = paths.METRICS) -> Path:
    """Return the file of a cell's or a standing's metrics."""
    return metrics / f"{key}.json"


def read_metrics(key: str) -> Metrics:
    """Read the metrics that the score stage wrote under a key. They are empty if it wrote none."""
    return read_record(metrics_file(key))


def read_provenance(cell: Cell) -> dict[int, Provenance]:
    """Read what made a cell, by each seed that it was run at."""
    if cell.layout is Layout.FILE_FOR_EACH_SEED:
        return read_provenance_files(cell.output)
    stored = read_record(cell.output / "provenance.json")
    if cell.layout is Layout.ENTRY_FOR_EACH_TASK:
        return {0: stored[cell.corpus]} if cell.corpus in stored else {}
    return {
        int(seed): record
        | {"settings": stored["settings"], "graded_with": stored.get("versions", {})}
        for seed, record in stored.get("seeds", {}).items()
    }


def read_provenance_files(folder: Path) -> dict[int, Provenance]:
    """Read each provenance.seed<N>.json of a folder.

    A stage replaces its folder whole, so no file in it is left from an earlier run.
    """
    files = folder.glob("provenance.seed*.json")
    by_seed = {int(file.stem.removeprefix("provenance.seed")): read_json(file) for file in files}
    return dict(sorted(by_seed.items()))


def read_corpus_record(study: str, corpus: str) -> CorpusRecord:
    """Read what is known of a corpus's examples. It is empty if they have not been made."""
    record: CorpusRecord = read_record(paths.corpus_record(study, corpus))
    # A record without these fields says the same in its note, so they are migrated from there.
    if "note" in record:
        record.setdefault("marks", [mark for mark in _MARKS_IN_NOTES if mark in record["note"]])
    for test in record.get("tests", {}).values():
        test.setdefault("generated", "generated" in test["note"])
    return record


def read_record_at(revision: str, path: Path) -> Any:
    """Read a JSON object as a git revision has it. It is empty if the file is not there."""
    return json.loads(read_at_revision(revision, path) or "{}")


def read_runs_at(revision: str, cell: Cell) -> Runs:
    """Read a cell's run at each seed from a git revision, or none unless it has them all."""
    contents = [content for file in cell.files if (content := read_at_revision(revision, file))]
    if len(contents) < len(cell.files):
        return []
    about = read_record_at(revision, paths.corpus_record(cell.study, cell.corpus))
    runs = [parse_run(content, f"{cell.key} at {revision}") for content in contents]
    return [replace(run, positive=about.get("positive")) for run in runs]
