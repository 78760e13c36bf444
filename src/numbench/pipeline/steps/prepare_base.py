"""The `base_of_*` stages: a link to the folder that holds an adapter's base model.

Only the adapter's own files name that folder, so dvc.yaml cannot. Stages depend on the link, which
DVC follows. For any other model it is an empty folder.
"""

import os
from pathlib import Path

from numbench.io import paths
from numbench.io.files import remove, write_text
from numbench.io.model_folders import base_folder
from numbench.steps.inputs import Inputs
from numbench.studies.decoders.params import Decoders


def run(inputs: Inputs, kind: str, name: str) -> None:
    model = _model(inputs, kind, name)
    base = inputs.watch(f"the base model of {model}", lambda: model and base_folder(Path(model)))
    link = paths.base_link(kind, name)
    # The link is no output itself: DVC fails on an output that leads nowhere.
    write_text(link.with_suffix(".txt"), f"{base or 'No base model in a folder.'}\n")
    remove(link)
    if not base:
        link.mkdir()
    elif base.is_absolute():
        link.symlink_to(base)
    else:  # So that it moves with the workspace.
        link.symlink_to(Path(os.path.relpath(Path.cwd(), link.parent.resolve()), base))


def _model(inputs: Inputs, kind: str, name: str) -> str | None:
    """Return the model that params.yaml names there. A decoder from nothing has none."""
    if kind == "decoder":
        return inputs.settings(Decoders, "decoders").model_of(name).name
    keys = {
        "encoder": ("encoder_folders", name),
        "own_model": ("prediction", "own_models", name, "path"),
        "asked": ("evaluation", "models", name, "model"),
        "probed": ("probes", "models", name, "model"),
    }
    return inputs.parameter(*keys[kind])
