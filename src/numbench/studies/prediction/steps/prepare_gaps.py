"""The `evaluate_questions` stages: list the hidden numerals that one model is to be asked."""

from numbench.steps.inputs import Inputs
from numbench.studies.prediction.asking import list_questions


def run(inputs: Inputs, corpus: str, name: str) -> None:
    list_questions(inputs, corpus, name)
