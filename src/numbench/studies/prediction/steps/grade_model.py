"""The `evaluate` stages: grade one model's stored replies on one corpus."""

from numbench.io import paths
from numbench.runs.replies import replies_folder
from numbench.steps.inputs import Inputs
from numbench.studies.prediction.asking import grade_model, read_entry, replies_key


def run(inputs: Inputs, corpus: str, name: str) -> None:
    inputs.file(paths.examples("prediction", corpus))
    inputs.file(replies_folder(replies_key(corpus, name)))
    grade_model(corpus, name, read_entry(inputs, name).tolerance)
