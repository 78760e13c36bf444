"""The `ask_replies` stages: ask one model of the section `evaluation` all of its tasks."""

from pathlib import Path

from numbench.steps.inputs import Inputs
from numbench.steps.model_stage import ask_listed_model
from numbench.studies.evaluation.paths import asked_results


def run(inputs: Inputs, name: str) -> None:
    cell = Path("evaluation", name)
    ask_listed_model(inputs, cell, asked_results(name), "studies.evaluation.asking")
