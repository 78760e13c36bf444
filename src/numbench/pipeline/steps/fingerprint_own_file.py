"""The stages such as `evaluation_file`: a hash of a user's code, questions or model."""

from numbench.io.files import write_text
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watch_own_file
from numbench.studies.decoders.paths import DECODER_FILES
from numbench.studies.evaluation.paths import EVALUATION_FILES
from numbench.studies.probes.storing import PROBE_FILES

_FOLDERS = {"evaluation": EVALUATION_FILES, "decoders": DECODER_FILES, "probes": PROBE_FILES}


def run(inputs: Inputs, name: str, section: str = "evaluation") -> None:
    path = inputs.parameter(section, "files", name)
    write_text(_FOLDERS[section] / name, watch_own_file(inputs, path))
