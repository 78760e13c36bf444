"""The `evaluate_replies` stages: ask one model of any kind, as it comes, about one corpus."""

from pathlib import Path

from numbench.io import paths
from numbench.steps.inputs import Inputs
from numbench.steps.model_stage import ask_listed_model
from numbench.steps.own_code import watch_base_models


def run(inputs: Inputs, corpus: str, name: str) -> None:
    if own_path := inputs.parameter("prediction", "own_models", name, "path"):
        inputs.file(Path(own_path))
        watch_base_models(inputs, Path(own_path))
    cell, results = Path("prediction", corpus, name), paths.evaluated_results(corpus, name)
    ask_listed_model(inputs, cell, results, "studies.prediction.asking")
