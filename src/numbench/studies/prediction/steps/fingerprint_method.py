"""The `method_code` stage: the fingerprint of a user's own method."""

from numbench.io import paths
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import write_own_fingerprint


def run(inputs: Inputs, method: str) -> None:
    code = inputs.parameter("prediction", "own_methods", method, "code")
    write_own_fingerprint(inputs, method, code, paths.own_method_fingerprint(method))
