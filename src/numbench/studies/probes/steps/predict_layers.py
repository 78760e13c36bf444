"""The `probe_layers` stages: probe one model as it comes."""

from dataclasses import replace

from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings, Training
from numbench.io.files import atomic_folder, write_json
from numbench.io.runs import write_cell
from numbench.probes.examples import Wording
from numbench.probes.measure import probe_model
from numbench.runs.replies import questions_file
from numbench.steps.inputs import Inputs
from numbench.steps.model_stage import read_listed
from numbench.studies.probes.storing import AS_THEY_COME, TOKENS, probed_results, replies_key


def run(inputs: Inputs, name: str) -> None:
    listed = read_listed(inputs, replies_key(name))
    inputs.file(questions_file(replies_key(name)))
    entry, settings = ModelEntry(**listed["model"]), listed["settings"]
    source = EncoderSettings(model=entry.model, revision=entry.revision)
    wording = Wording(**settings["wording"])
    probed, tokens = probe_model(source, entry.within(Training()), settings["digits"], wording)
    with atomic_folder(probed_results(AS_THEY_COME, name)) as folder:
        made = probed.provenance | {"settings": settings}
        write_cell(folder, name, replace(probed, provenance=made))
        write_json(folder / TOKENS, tokens)
