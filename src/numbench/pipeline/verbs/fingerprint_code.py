"""The `code` stage: one fingerprint for each step and each built-in method."""

from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.pipeline.fingerprints import Code
from numbench.pipeline.inputs import Inputs


def run(inputs: Inputs) -> None:
    fingerprints = inputs.watch("numbench's code", Code().fingerprints)
    with atomic_folder(paths.FINGERPRINTS) as folder:
        for name, fingerprint in fingerprints.items():
            write_text(folder / name, fingerprint)
