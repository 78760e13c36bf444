"""The `probe_replies` stages: ask one model the pairs that its probes are tested on."""

from numbench.steps.inputs import Inputs
from numbench.steps.model_stage import ask_listed_model
from numbench.studies.probes.storing import AS_THEY_COME, probed_results, replies_key


def run(inputs: Inputs, name: str) -> None:
    results = probed_results(AS_THEY_COME, name)
    ask_listed_model(inputs, replies_key(name), results, "studies.probes.asking")
