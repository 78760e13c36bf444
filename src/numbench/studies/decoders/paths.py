"""Where the decoder study's stages keep their outputs. dvc.yaml declares the same paths."""

from pathlib import Path

DECODER_FILES = Path("data/decoder_files")  # The fingerprints of `decoders.files`.


def decoder_task(task: str) -> Path:
    """Return the folder of a task's examples, starting model and plans."""
    return Path("data/decoders", task)


def decoder_plan(task: str, method: str) -> Path:
    return decoder_task(task) / "plans" / f"{method}.json"


def decoder_models(task: str, method: str) -> Path:
    """Return the folder of one method's decoders, which has one for each seed."""
    return Path("models/decoders", task, method)


def decoder_transcripts(task: str, method: str) -> Path:
    """Return the folder of a method's transcripts. They can quote a corpus, so git ignores it."""
    return Path("data/decoder_replies", task, method)
