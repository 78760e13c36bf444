"""The fingerprint of a user's own code or files."""

from collections.abc import Mapping
from pathlib import Path

from numbench.io.errors import UserError, say
from numbench.io.files import digest_files, files_in, write_text
from numbench.io.importing import is_import_path
from numbench.io.model_folders import ADAPTER_CONFIG, base_folder
from numbench.io.paths import PARAMS
from numbench.pipeline.fingerprints import Code, imported_from_outside
from numbench.pipeline.inputs import Inputs


def watch_own_file(inputs: Inputs, name: str) -> str:
    """Hash a file or folder: Python by its syntax and imports, and all else by its bytes."""

    def fingerprint() -> str:
        is_code = any(file.suffix == ".py" for file in files_in(Path(name)))
        return Code().of_own_method(Path(name)) if is_code else digest_files([Path(name)])

    watch_base_models(inputs, Path(name))
    return inputs.watch(name, fingerprint)


def watch_base_models(inputs: Inputs, folder: Path) -> None:
    """Watch the base model of each adapter in or below a folder."""
    for config in folder.rglob(ADAPTER_CONFIG):
        if base := base_folder(config.parent):
            inputs.file(base)


def place_of(name: str) -> Path | None:
    """The workspace's file or folder that a task, a model or a `module:Class` is in, if any."""
    module = name.partition(":")[0].replace(".", "/")
    places = [Path(f"{module}.py"), Path(module)] if is_import_path(name) else [Path(name)]
    return next(filter(Path.exists, places), None)


def watched_entry(name: str, files: Mapping[str, str], section: str) -> str | None:
    """The path under a section's `files` that holds what is named. If none does, refuse it."""
    if (place := place_of(name)) is None:
        return None
    for path in files.values():
        if place.resolve().is_relative_to(Path(path).resolve()):
            return path
    raise UserError(
        f"{PARAMS}: {section}: so that DVC sees {place} change, name it under "
        f"`files`, as in `files: {{mine: {place}}}`."
    )


def write_own_fingerprint(inputs: Inputs, name: str, code: str, output: Path) -> None:
    """Write it, and warn of any file of the workspace that it does not cover."""
    write_text(output, inputs.watch(code, lambda: Code().of_own_method(Path(code))))
    for file in imported_from_outside(Path(code)):
        say(
            f"warning: {code} imports {file}, and an edit there will rerun nothing. Put both in "
            f"one folder, and name that as the `code` of {name}."
        )
