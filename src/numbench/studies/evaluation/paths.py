"""Where the evaluation study's stages keep their outputs. dvc.yaml declares the same paths."""

from pathlib import Path

from numbench.io.paths import PREDICTIONS

EVALUATION_FILES = Path("data/evaluation_files")  # The fingerprints of `evaluation.files`.


def asked_results(model: str) -> Path:
    """Return the folder of a model's graded records, which has one for each task."""
    return PREDICTIONS / "evaluation" / model


def asked_provenance(results: Path) -> Path:
    """Return the file in that folder which says what made each task's records."""
    return results / "provenance.json"


def asked_transcripts(model: str) -> Path:
    """Return the folder of a model's transcripts. They can quote a corpus, so git ignores it."""
    return Path("data/transcripts", model)
