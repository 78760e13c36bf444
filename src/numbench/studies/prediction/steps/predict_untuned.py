"""The `predict_untuned` stage: an encoder as it comes, ranking its own numeral tokens."""

import time

from numbench.backends.device import configure_process
from numbench.backends.precision import chosen_precision, settle_precision
from numbench.backends.trained.numerals import untuned_model
from numbench.config.training import training_for
from numbench.io import paths
from numbench.io.examples import summarise_examples
from numbench.io.files import atomic_folder, write_json
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.models import model_provenance
from numbench.studies.encoders.settings import UNTUNED, model_settings
from numbench.studies.prediction.method_code import watch_method_code
from numbench.studies.prediction.steps.predict_numerals import write_cells


def run(inputs: Inputs, corpus: str, alias: str) -> None:
    watch_method_code(inputs, UNTUNED)
    encoder = inputs.file(paths.encoder(alias))
    study = {
        "training": inputs.parameter("prediction", "training"),
        "corpora": {corpus: inputs.parameter("prediction", "corpora", corpus)},
    }
    settings = settle_precision(
        model_settings({"prediction": study}, "prediction", corpus, UNTUNED), encoder
    )
    training = training_for(study, corpus, settings["training"])
    configure_process(training)
    model = untuned_model(encoder, training.window).to_device()
    model.precision = training.precision
    started = time.monotonic()
    with atomic_folder(paths.model_results("prediction", corpus, UNTUNED, alias)) as results:
        write_cells(inputs, model, corpus, UNTUNED, results, seed=0)
        record = model_provenance(
            encoder,
            precision=chosen_precision(training.precision),
            seconds=round(time.monotonic() - started, 1),
            settings=dict(settings),
            tested_on=summarise_examples(paths.examples_file("prediction", corpus)),
        )
        write_json(paths.provenance_file(results), record)
