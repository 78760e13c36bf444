"""A plan: all that decides one method's decoders on one task, the fingerprints of code included.

A matrix cannot look anything up, so a training stage depends on this file and not on params.yaml.
"""

from pathlib import Path
from typing import TypedDict

from numbench.io.errors import UserError, say
from numbench.io.files import atomic_folder, read_json
from numbench.io.provenance import StoredSettings
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watch_own_file
from numbench.studies.decoders.paths import decoder_plan

BUILT_IN = "numbench."


class Plan(TypedDict, total=False):
    """What one method's decoders are trained with. It is empty if their task leaves it out."""

    settings: StoredSettings
    seeds: list[int]
    sources: dict[str, str]  # The fingerprint of each built-in module and user's file, by its name.


def read_plan(inputs: Inputs, task: str, method: str, output: Path) -> Plan:
    """Read a plan, and watch what it names. For an empty one, the stage's output is empty too."""
    plan = read_json(inputs.file(decoder_plan(task, method)))
    if not plan:
        with atomic_folder(output):
            say(f"{method} is not among the methods of {task}.")
    require_as_prepared(inputs, plan.get("sources", {}))
    return plan


def require_as_prepared(inputs: Inputs, fingerprints: dict[str, str]) -> None:
    """Fail unless these stored fingerprints, which DVC will record, are of what is read now."""
    for source, stored in fingerprints.items():
        if fingerprint(inputs, source) != stored:
            raise UserError(
                f"{source} changed after this task was prepared. Run `dvc repro` again."
            )


def fingerprint(inputs: Inputs, source: str) -> str:
    """Watch a built-in module, or a user's file or folder, and return its fingerprint."""
    if source.startswith(BUILT_IN) and not Path(source).exists():
        return inputs.code(source, lambda code: code.of_module(source))
    return watch_own_file(inputs, source)
