"""The `own_model` stage: a hash of a user's model folder or back end, for the later stages."""

from pathlib import Path

from numbench.config.evaluated import OwnModelEntry
from numbench.io import paths
from numbench.io.files import digest_files, write_text
from numbench.steps.fingerprints import Code
from numbench.steps.inputs import Inputs


def run(inputs: Inputs, name: str) -> None:
    entry = inputs.settings(OwnModelEntry, "prediction", "own_models", name)
    fingerprint = inputs.watch(entry.path, lambda: _fingerprint(entry))
    write_text(paths.own_model_fingerprint(name), fingerprint)


def _fingerprint(entry: OwnModelEntry) -> str:
    """Hash a back end with what it imports, or a model with the plug-ins that it could load."""
    path = Path(entry.path)
    if entry.import_path:
        return Code().of_own_code(path)
    hashes = [digest_files([path])]
    if (path / "numbench.json").is_file():
        hashes += map(Code().of_method, paths.built_in_methods())
        hashes += map(Code().of_encoding, paths.built_in_encodings())
    return "\n".join(hashes)
