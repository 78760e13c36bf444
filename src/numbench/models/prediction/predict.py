"""The predict stage of the prediction study: one corpus, method and encoder, at every seed."""

import time
from pathlib import Path

import numpy as np

from numbench.common import layout
from numbench.common.files import atomic_folder, write_json
from numbench.common.records import RANKS, ranking_columns, read_split, write_predictions
from numbench.common.settings import read_yaml
from numbench.common.training import Training, training_for
from numbench.models.core.device import choose_device, configure
from numbench.models.core.store import copy_records, model_provenance, read_description
from numbench.models.prediction.method import Answers, Masks
from numbench.models.prediction.model import NumeralModel, untuned_model


def predict_method(corpus: str, method: str, alias: str) -> None:
    params = read_yaml()
    with_median = method in params["prediction"]["median_decoding"]
    with atomic_folder(layout.model_results("prediction", corpus, method, alias)) as results:
        for seed in params["seeds"]:
            folder = layout.model("prediction", corpus, method, alias, seed)
            configure(Training(**read_description(folder)["training"]))
            _write_cells(NumeralModel.load(folder), corpus, method, with_median, results, seed)
            copy_records(folder, results, seed)


def predict_untuned(corpus: str, alias: str) -> None:
    study = read_yaml()["prediction"]
    training = training_for(study, corpus, {})
    configure(training)
    model = untuned_model(layout.encoder(alias), training.window).to(choose_device())
    model.precision = training.precision
    started = time.monotonic()
    with atomic_folder(layout.model_results("prediction", corpus, "mwp", alias)) as results:
        _write_cells(model, corpus, "mwp", "mwp" in study["median_decoding"], results, seed=0)
        seconds = round(time.monotonic() - started, 1)
        record = model_provenance(layout.encoder(alias), seconds=seconds)
        write_json(layout.provenance_file(results), record)


def rank_split(
    model: NumeralModel, folder: Path, split: str, with_median: bool
) -> dict[str, np.ndarray]:
    """Rankings by the suffix of their cell's name, padded with NaN."""

    def rank(masks: Masks, _: Answers) -> list[tuple[np.ndarray, ...]]:
        decodings = [model.method.rankings(masks)]
        if with_median:
            decodings.append([each.median_first() for each in model.method.distributions(masks)])
        return list(zip(*decodings, strict=True))

    rows = model.each_mask(model.examples(folder, split), rank)
    rankings = np.full((1 + with_median, len(rows), RANKS), np.nan)
    for row, decodings in enumerate(rows):
        for decoding, ranking in enumerate(decodings):
            rankings[decoding, row, : len(ranking)] = ranking[:RANKS]
    return dict(zip(("", "_median"), rankings, strict=False))


def _write_cells(
    model: NumeralModel, corpus: str, method: str, with_median: bool, results: Path, seed: int
) -> None:
    folder = layout.examples("prediction", corpus)
    table = read_split(folder / "examples.parquet", "test")
    for suffix, rankings in rank_split(model, folder, "test", with_median).items():
        path = layout.predictions_file(results, method + suffix, seed)
        write_predictions(path, table, ranking_columns(rankings))
