"""The `predict_decoder` stages: grade the stored replies of one method's decoders."""

from numbench.io import paths
from numbench.io.files import read_json
from numbench.runs.replies import replies_folder
from numbench.steps.inputs import Inputs
from numbench.studies.decoders.asking import grade_method, replies_key
from numbench.studies.decoders.paths import decoder_task
from numbench.studies.decoders.plans import read_plan, require_as_prepared


def run(inputs: Inputs, task: str, method: str) -> None:
    if not read_plan(inputs, task, method, paths.results("decoders", task) / method):
        return
    tests = read_json(inputs.file(decoder_task(task) / "tests.json"))
    require_as_prepared(inputs, tests["sources"])
    inputs.file(replies_folder(replies_key(task, method)))
    grade_method(task, method)
