"""The fingerprint of a user's own code or files."""

from pathlib import Path

from numbench.io.errors import say
from numbench.io.files import digest_files, files_in, write_text
from numbench.pipeline.fingerprints import Code, imported_from_outside
from numbench.pipeline.inputs import Inputs


def watch_own_file(inputs: Inputs, name: str) -> str:
    """Hash a file or folder: Python by its syntax and imports, and all else by its bytes."""

    def fingerprint() -> str:
        is_code = any(file.suffix == ".py" for file in files_in(Path(name)))
        return Code().of_own_method(Path(name)) if is_code else digest_files([Path(name)])

    return inputs.watch(name, fingerprint)


def write_own_fingerprint(inputs: Inputs, name: str, code: str, output: Path) -> None:
    """Write it, and warn of any file of the workspace that it does not cover."""
    write_text(output, inputs.watch(code, lambda: Code().of_own_method(Path(code))))
    for file in imported_from_outside(Path(code)):
        say(
            f"warning: {code} imports {file}, and an edit there will rerun nothing. Put both in "
            f"one folder, and name that as the `code` of {name}."
        )
