"""Where the probes study's stages keep their outputs. dvc.yaml declares the same paths."""

from pathlib import Path

from numbench.io import paths

AS_THEY_COME = "models"  # In the place of a corpus, for the models that were not trained here.
PROBE_FILES = Path("data/probe_files")  # The fingerprints of `probes.files`.
TOKENS = "tokens.json"  # Beside a cell's records.


def replies_key(model: str) -> Path:
    return Path("probes", model)


def probed_results(corpus: str, name: str) -> Path:
    """Return the folder of one model's records, at every seed."""
    return paths.results("probes", corpus) / name
