"""The `ask` stages: grade the stored replies of one model of the section `evaluation`."""

from numbench.runs.replies import replies_folder
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watch_own_file
from numbench.studies.evaluation.asking import files_of_tasks, grade_model, replies_key
from numbench.studies.evaluation.params import Evaluation


def run(inputs: Inputs, name: str) -> None:
    section = inputs.settings(Evaluation, "evaluation")
    for path in files_of_tasks(section):
        watch_own_file(inputs, path)
    inputs.file(replies_folder(replies_key(name)))
    grade_model(name, section.models[name].tolerance)
