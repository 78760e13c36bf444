"""The records that lie beside the predictions, and say what made them."""

from pathlib import Path
from typing import Any

from numbench.io import paths
from numbench.io.files import read_json

Record = dict[str, Any]


def read_record(path: Path) -> Record:
    """A JSON record, which is empty if its stage has not been run."""
    return read_json(path) if path.is_file() else {}


def read_corpus_record(study: str, corpus: str) -> Record:
    """What the mask stage recorded of a corpus: its sources, settings and sizes."""
    return read_record(paths.corpus_record(study, corpus))


def read_provenance(folder: Path) -> dict[int, Record]:
    """The provenance of a folder of predictions, by the seeds that it was run at.

    A stage replaces its folder whole, so no file in it is left from an earlier run.
    """
    files = folder.glob("provenance.seed*.json")
    by_seed = {int(file.stem.removeprefix("provenance.seed")): read_json(file) for file in files}
    return dict(sorted(by_seed.items()))


def was_written(provenance: Record) -> bool:
    """Whether a run's answers were written. Before requests were recorded, a server's were."""
    return provenance.get("request") == "generate" or provenance.get("kind") == "served"


def is_local_encoder(provenance: Record) -> bool:
    """Whether the encoder was a user's folder. Its revision is then a SHA-256, and not a commit."""
    return len(provenance["revision"]) == 64
