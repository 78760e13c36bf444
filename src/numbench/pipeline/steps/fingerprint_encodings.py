"""The `encodings` stage: each encoding's fingerprint in one folder, whoever wrote it.

A matrix cannot look up whose an encoding is, so this stands between them.
"""

from numbench.io import paths
from numbench.io.files import atomic_folder, write_text
from numbench.steps.fingerprints import Code
from numbench.steps.inputs import Inputs


def run(inputs: Inputs) -> None:
    with atomic_folder(paths.ENCODING_FINGERPRINTS) as folder:
        for name in paths.built_in_encodings():
            write_text(folder / name, Code().of_encoding(name))
        for name in inputs.parameter("own_encodings") or {}:
            own = inputs.file(paths.OWN_ENCODINGS / name)
            write_text(folder / name, own.read_text(encoding="utf-8"))
