"""The predict stage of the masking study: the models of one training arm, on every test arm."""

from numbench.common import layout
from numbench.common.files import atomic_folder
from numbench.common.records import read_split, write_predictions
from numbench.common.settings import read_yaml
from numbench.common.training import Training
from numbench.models.core.device import configure
from numbench.models.core.store import copy_records, load_weights, read_description
from numbench.models.masking.build import build_model


def predict_arm(study: str, corpus: str, arm: str, alias: str) -> None:
    """`corpus` can be a transfer, whose models are those of its source."""
    params = read_yaml()
    source = params[study].get("transfers", {}).get(corpus, {}).get("source", corpus)
    tests = {
        test_arm: read_split(layout.examples(study, corpus) / f"{test_arm}.parquet", "test")
        for test_arm in params[study]["test_arms"]
    }
    with atomic_folder(layout.model_results(study, corpus, arm, alias)) as results:
        for seed in params["seeds"]:
            folder = layout.model(study, source, arm, alias, seed)
            description = read_description(folder)
            training = Training(**description["training"])
            configure(training)
            model = build_model(folder, description, training.window, weights=False)
            model.precision = training.precision
            load_weights(model, folder)
            for test_arm, table in tests.items():
                path = layout.predictions_file(results, f"{arm}_on_{test_arm}", seed)
                write_predictions(path, table, model.predict(table))
            copy_records(folder, results, seed)
