"""A plan: all that decides one method's decoders on one task, the fingerprints of code included.

A matrix cannot look anything up, so a training stage depends on this file and not on params.yaml.
"""

from pathlib import Path
from typing import Any

from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.files import atomic_folder, read_json
from numbench.pipeline.fingerprints import Code
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.own_code import watch_own_file

Plan = dict[str, Any]
BUILT_IN = "numbench."


def read_plan(inputs: Inputs, task: str, method: str, output: Path) -> Plan:
    """Read a plan, and watch what it names. For an empty one, the stage's output is empty too."""
    plan = read_json(inputs.file(paths.decoder_plan(task, method)))
    if not plan:
        with atomic_folder(output):
            say(f"{method} is not among the methods of {task}.")
    require_as_prepared(inputs, plan.get("sources", {}))
    return plan


def require_as_prepared(inputs: Inputs, fingerprints: dict[str, str]) -> None:
    """DVC will record the stored fingerprints, so they must be those of what is read now."""
    for source, stored in fingerprints.items():
        if fingerprint(inputs, source) != stored:
            raise UserError(
                f"{source} changed after this task was prepared. Run `dvc repro` again."
            )


def fingerprint(inputs: Inputs, source: str) -> str:
    """Hash a built-in module, or a user's file or folder, and watch it."""
    if source.startswith(BUILT_IN) and not Path(source).exists():
        return inputs.watch(source, lambda: Code().of_module(source))
    return watch_own_file(inputs, source)
