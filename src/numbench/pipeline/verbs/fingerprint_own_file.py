"""The `evaluation_file` and `decoder_file` stages: a hash of a user's code, questions or model."""

from numbench.io import paths
from numbench.io.files import write_text
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.own_code import watch_own_file

_FOLDERS = {"evaluation": paths.EVALUATION_FILES, "decoders": paths.DECODER_FILES}


def run(inputs: Inputs, name: str, section: str = "evaluation") -> None:
    path = inputs.parameter(section, "files", name)
    write_text(_FOLDERS[section] / name, watch_own_file(inputs, path))
