"""Skip the stages of an encoding that is its study's default. DVC cannot leave them out."""

from pathlib import Path

from numbench.config.studies import STUDY_KINDS
from numbench.io.files import atomic_folder, write_text


def skip_if_default(study: str, encoding: str, output: Path) -> bool:
    """Return whether to skip a stage. If so, write a note as its output: another does the work."""
    if encoding != STUDY_KINDS[study].default_encoding:
        return False
    with atomic_folder(output) as folder:
        write_text(folder / "README.md", f"{encoding} is the default: see the folder without it.\n")
    return True
