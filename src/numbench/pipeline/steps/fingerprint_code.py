"""The `code` stage: one fingerprint for each step, built-in method and public package."""

from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.steps.fingerprints import Code
from numbench.steps.inputs import Inputs


def run(inputs: Inputs) -> None:
    fingerprints = inputs.watch("numbench's code", Code().fingerprints)
    with atomic_folder(paths.FINGERPRINTS) as folder:
        for name, fingerprint in fingerprints.items():
            write_text(folder / name, fingerprint)
