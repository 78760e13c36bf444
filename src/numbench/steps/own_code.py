"""Watch and fingerprint a user's own code and files."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from numbench.io.errors import UserError, say
from numbench.io.files import digest_files, files_in, write_text
from numbench.io.importing import is_import_path
from numbench.io.model_folders import ADAPTER_CONFIG, base_folder
from numbench.io.paths import PARAMS
from numbench.steps.imports import read_source
from numbench.steps.inputs import Inputs


def watch_own_file(inputs: Inputs, name: str) -> str:
    """Watch a file or folder, and return a hash of its Python's syntax and its other bytes."""
    path = Path(name)
    watch_base_models(inputs, path)
    if any(file.suffix == ".py" for file in files_in(path)):
        return inputs.code(name, lambda code: code.of_own_code(path))
    return inputs.watch(name, lambda: digest_files([path]))


def watch_base_models(inputs: Inputs, folder: Path) -> None:
    """Watch the base model of each adapter in or below a folder."""
    for config in folder.rglob(ADAPTER_CONFIG):
        if base := base_folder(config.parent):
            inputs.file(base)


def place_of(name: str) -> Path | None:
    """Return the workspace's file or folder that holds a task, a model or a `module:Class`."""
    module = name.partition(":")[0].replace(".", "/")
    places = [Path(f"{module}.py"), Path(module)] if is_import_path(name) else [Path(name)]
    return next(filter(Path.exists, places), None)


def watched_entry(name: str, files: Mapping[str, str], section: str) -> str | None:
    """Return the path under a section's `files` that holds a task, a model or a `module:Class`.

    What lies outside the workspace needs none. What lies in it is refused if it has none.
    """
    if (place := place_of(name)) is None:
        return None
    for path in files.values():
        if place.resolve().is_relative_to(Path(path).resolve()):
            return path
    raise UserError(
        f"{PARAMS}: {section}: so that DVC sees {place} change, name it under "
        f"`files`, as in `files: {{mine: {place}}}`."
    )


def write_own_fingerprint(inputs: Inputs, name: str, path: str, output: Path) -> None:
    """Write the fingerprint of a user's code, and warn of any import that it does not cover."""
    write_text(output, inputs.code(path, lambda code: code.of_own_code(Path(path))))
    for file in _imported_from_outside(Path(path)):
        say(
            f"warning: {path} imports {file}, and an edit there will rerun nothing. Put both in "
            f"one folder, and name that as the `code` of {name}."
        )


def _imported_from_outside(path: Path) -> list[Path]:
    """Return the workspace's files that a user's code imports, and that lie outside its `path`."""
    own = {file.resolve() for file in files_in(path)}
    sources = [read_source(file.read_bytes()) for file in own if file.suffix == ".py"]
    names = {name for source in sources for name in source.imports}
    imported = {file for name in names for file in _files_run_by(name)}
    return sorted(file for file in imported if file.resolve() not in own)


def _files_run_by(name: str) -> Iterator[Path]:
    """Yield what importing a full name runs here: each package on the way, then the module."""
    folder = Path()
    for part in name.split("."):
        folder = folder / part
        yield from filter(Path.is_file, [folder / "__init__.py", folder.with_suffix(".py")])
