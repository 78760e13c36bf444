"""The `own_model` stage: a hash of a user's model folder or back end, for the later stages."""

from pathlib import Path

from numbench.io import paths
from numbench.io.files import digest_files, write_text
from numbench.pipeline.inputs import Inputs


def run(inputs: Inputs, name: str) -> None:
    path = Path(inputs.parameter("prediction", "own_models", name, "path"))
    digest = inputs.watch(str(path), lambda: digest_files([path]))
    write_text(paths.own_model_fingerprint(name), digest)
