"""The files that a workspace gets from the installed numbench: dvc.yaml, and a copy of the code.

The stages run the copy, so upgrading the package changes no result until the workspace is upgraded.
"""

import hashlib
import sys
from importlib.metadata import version
from pathlib import Path

from numbench.io.files import files_in, write_bytes, write_json
from numbench.io.paths import PACKAGE, template

CODE = ".numbench"
MANIFEST = f"{CODE}/installed.json"


def installed_files() -> dict[str, bytes]:
    """Return the content of each file that a workspace gets, by its path there."""
    files = {"dvc.yaml": template("dvc.yaml"), f"{CODE}/corpora.yaml": template("corpora.yaml")}
    for folder, source in (("src/numbench", PACKAGE), ("stages", template("stages"))):
        for file in files_in(source):
            if (inner := file.relative_to(source)).parts[0] != "_template":
                files[f"{CODE}/{folder}/{inner.as_posix()}"] = file
    return {name: file.read_bytes() for name, file in files.items()}


def install_code(folder: Path) -> None:
    """Write those files into a new workspace."""
    files = installed_files()
    for name, content in files.items():
        write_bytes(folder / name, content)
    finish_installation(folder, files)


def finish_installation(folder: Path, files: dict[str, bytes]) -> None:
    """Link this environment, and record the files, so that an upgrade can tell a user's edits."""
    # With the link, `dvc repro` finds these libraries without the environment being activated.
    link = folder / CODE / ".venv"
    if link.is_symlink() or not link.exists():
        link.unlink(missing_ok=True)
        link.symlink_to(sys.prefix)
    digests = {name: digest(content) for name, content in files.items()}
    write_json(folder / MANIFEST, {"version": version("numbench"), "files": digests})


def digest(content: bytes) -> str:
    """Hash a file's content for the manifest."""
    return hashlib.sha256(content).hexdigest()[:16]
