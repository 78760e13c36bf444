"""The `evaluation_file` stage: a hash of a user's task, questions or model, for `ask`."""

from numbench.io import paths
from numbench.io.files import write_text
from numbench.pipeline.inputs import Inputs
from numbench.pipeline.own_code import watch_own_file


def run(inputs: Inputs, name: str) -> None:
    path = inputs.parameter("evaluation", "files", name)
    write_text(paths.EVALUATION_FILES / name, watch_own_file(inputs, path))
