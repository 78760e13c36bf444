"""A plan: all that decides one method's decoders on one task, the fingerprints of code included.

A matrix cannot look anything up, so a training stage depends on this file and not on params.yaml.
"""

from pathlib import Path
from typing import Any, TypedDict

from numbench.io.errors import UserError
from numbench.io.files import atomic_folder, read_json
from numbench.io.provenance import StoredSettings
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watch_own_file
from numbench.studies.decoders.paths import decoder_plan

BUILT_IN = "numbench."


class Trial(TypedDict):
    """One learning rate, with one value for each option of the loss and of the encoding."""

    learning_rate: float
    loss: dict[str, Any]
    encoding: dict[str, Any]


class Plan(TypedDict, total=False):
    """What one method's decoders are trained with. It is empty if their task leaves it out."""

    settings: StoredSettings
    trials: dict[str, Trial]
    seeds: list[int]
    sources: dict[str, str]  # The fingerprint of each built-in module and user's file, by its name.


def read_plan(inputs: Inputs, task: str, method: str, output: Path) -> Plan:
    """Read a plan, and watch what it names.

    A matrix cannot leave a stage out. So for an empty plan, this writes all that DVC asks for.
    """
    file = decoder_plan(task, method)
    if not (plan := read_json(file)):
        with atomic_folder(output) as folder:
            (folder / "left_out").mkdir()  # DVC warns of an output with nothing in it.
    inputs.watch(str(file), lambda: read_json(file) | {"seeds": None})
    inputs.guard("the seeds", lambda: read_json(file).get("seeds"))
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
