"""Run one step and watch its inputs. Every script in stages/ calls this."""

import atexit
import gc
import importlib
import sys

from numbench.io.errors import errors_as_messages
from numbench.io.paths import SCRATCH
from numbench.io.utf8 import use_utf8
from numbench.steps.fingerprints import Code
from numbench.steps.imports import remembering_syntax
from numbench.steps.inputs import Inputs


def run_step(verb: str, subject: str, *arguments: str) -> None:
    """Run the step `<verb>_<subject>`. Only its module is imported, so only that is depended on."""
    step, inputs = f"{verb}_{subject}", Inputs()
    if step != "fingerprint_code":  # It writes what the others are held to.
        inputs.step_code(step)
    importlib.import_module(Code().module_of(step)).run(inputs, *arguments)
    inputs.require_unchanged()


def main(verb: str) -> None:
    """Run the step that the command line names."""
    use_utf8()
    # Over the objects that torch makes on import, full collections take seconds and free nothing.
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 1000)
    atexit.register(gc.freeze)
    # The fingerprints that DVC records are never made from what an earlier stage remembered.
    writes_fingerprints = [verb, *sys.argv[1:]] == ["fingerprint", "code"]
    with errors_as_messages(), remembering_syntax(SCRATCH / "syntax.json", writes_fingerprints):
        run_step(verb, *sys.argv[1:])
