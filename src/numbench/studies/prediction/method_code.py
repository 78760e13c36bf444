"""Watch the code of a method, which is built in or a user's own."""

from pathlib import Path

from numbench.io import paths
from numbench.steps.inputs import Inputs


def watch_method_code(inputs: Inputs, method: str) -> None:
    """Watch a method's code, and fail if its stored fingerprint is out of date."""
    name = f"the code of {method}"
    if own := inputs.parameter("prediction", "own_methods", method, "code"):
        stored = paths.own_method_fingerprint(method)
        inputs.stored_code(name, lambda code: code.of_own_code(Path(own)), stored)
    else:
        stored = paths.FINGERPRINTS / f"method_{method}"
        inputs.stored_code(name, lambda code: code.of_method(method), stored)
