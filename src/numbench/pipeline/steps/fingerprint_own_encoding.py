"""The `own_encoding` stage: the fingerprint of a user's own encoding."""

from numbench.io import paths
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import write_own_fingerprint


def run(inputs: Inputs, name: str) -> None:
    code = inputs.parameter("own_encodings", name, "code")
    write_own_fingerprint(inputs, name, code, paths.OWN_ENCODINGS / name)
