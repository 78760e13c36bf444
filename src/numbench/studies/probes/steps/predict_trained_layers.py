"""The `probe_trained` stages: probe one corpus's, method's and encoder's model, at every seed."""

from numbench.backends.trained.store import read_description
from numbench.config.training import EncoderSettings, Training
from numbench.io import paths
from numbench.io.files import atomic_folder, read_json, write_json
from numbench.io.runs import write_run
from numbench.probes.examples import Wording
from numbench.probes.measure import probe_model
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.seeds import seeds_of
from numbench.studies.prediction.method_code import watch_method_code
from numbench.studies.probes.params import Probes
from numbench.studies.probes.storing import probed_results


def run(inputs: Inputs, corpus: str, method: str, alias: str) -> None:
    watch_method_code(inputs, method)
    digits, name = inputs.settings(Probes, "probes").digits, f"{method}__{alias}"
    with atomic_folder(probed_results(corpus, name)) as results:
        for seed in seeds_of(inputs, "prediction", corpus):
            folder = inputs.file(paths.model("prediction", corpus, method, alias, seed))
            threads = Training(threads=read_description(folder)["training"]["threads"])
            source = EncoderSettings(model=str(folder))
            probed, _ = probe_model(source, threads, digits, Wording(), seed)
            write_run(paths.predictions_file(results, name, seed), probed)
            made = probed.provenance
            made["model"] = read_json(folder / "provenance.json")["model"]  # And not `seed0`.
            made["settings"] = {"digits": digits}
            write_json(paths.provenance_file(results, seed), made)
