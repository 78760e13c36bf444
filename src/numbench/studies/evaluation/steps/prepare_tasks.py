"""The `ask_questions` stages: list what one model of the section `evaluation` is to be asked."""

from numbench.steps.inputs import Inputs
from numbench.studies.evaluation.asking import list_questions


def run(inputs: Inputs, name: str) -> None:
    list_questions(inputs, name)
