"""The `method_code` stage: the fingerprint of a user's own method."""

from pathlib import Path

from numbench.io import paths
from numbench.io.errors import say
from numbench.io.files import write_text
from numbench.pipeline.fingerprints import Code, imported_from_outside
from numbench.pipeline.inputs import Inputs


def run(inputs: Inputs, method: str) -> None:
    code = Path(inputs.parameter("prediction", "own_methods", method, "code"))
    fingerprint = inputs.watch(str(code), lambda: Code().of_own_method(code))
    write_text(paths.own_method_fingerprint(method), fingerprint)
    for file in imported_from_outside(code):
        say(
            f"warning: {code} imports {file}, and an edit there will rerun nothing. Put both in "
            f"one folder, and name that as the `code` of {method}."
        )
