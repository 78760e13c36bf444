"""The `predict` stages of the prediction study: one corpus, method and encoder, at every seed."""

from pathlib import Path

from numbench.backends.device import configure_process
from numbench.backends.trained.numerals import NumeralModel
from numbench.backends.trained.store import read_description
from numbench.config.training import Training
from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import atomic_folder
from numbench.io.predictions import ranking_columns
from numbench.io.runs import Run, write_run
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.models import record_model
from numbench.studies.encoders.seeds import seeds_of
from numbench.studies.encoders.settings import skip_if_default, with_encoding
from numbench.studies.prediction.method_code import watch_method_code


def run(inputs: Inputs, corpus: str, method: str, alias: str, encoding: str = "") -> None:
    name = with_encoding(method, encoding)
    output = paths.model_results("prediction", corpus, name, alias)
    if skip_if_default("prediction", encoding, output):
        return
    watch_method_code(inputs, method)
    inputs.encoding_code(encoding)
    with atomic_folder(output) as results:
        for seed in seeds_of(inputs, "prediction", corpus):
            folder = inputs.file(paths.model("prediction", corpus, name, alias, seed))
            configure_process(Training(**read_description(folder)["training"]))
            write_cells(inputs, NumeralModel.load(folder), corpus, method, results, seed, encoding)
            record_model(folder, paths.examples_file("prediction", corpus), results, seed)


def write_cells(
    inputs: Inputs,
    model: NumeralModel,
    corpus: str,
    method: str,
    results: Path,
    seed: int,
    encoding: str = "",
) -> None:
    """Write the model's answers on the test split, and those of its median if that is asked for."""
    folder = inputs.file(paths.examples("prediction", corpus))
    with_median = method in inputs.parameter("prediction", "median_decoding")
    table = read_split(paths.examples_file("prediction", corpus), "test")
    for suffix, rankings in model.rank(model.examples(folder, "test"), with_median).items():
        path = paths.predictions_file(results, with_encoding(method + suffix, encoding), seed)
        write_run(path, Run.of(corpus, "numerals", table, ranking_columns(rankings)))
