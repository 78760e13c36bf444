"""The `vocab` stage: the values that a model of a corpus can answer with."""

import numpy as np

from numbench.io import paths
from numbench.io.examples import read_split
from numbench.io.files import read_json, write_json
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.settings import trains_on_validation


def run(inputs: Inputs, corpus: str, alias: str) -> None:
    inputs.file(paths.examples("prediction", corpus))
    inputs.file(paths.encoder(alias))
    in_study = inputs.parameter("prediction", "train_on_validation")
    entry = inputs.parameter("prediction", "corpora", corpus)
    build_vocabulary(corpus, alias, trains_on_validation(in_study, entry))


def build_vocabulary(corpus: str, alias: str, with_validation: bool) -> None:
    """Write the training values with the encoder's own, and how much of the test they cover."""
    examples = paths.examples_file("prediction", corpus)
    splits = ["train", "validation"] if with_validation else ["train"]
    trained = read_split(examples, *splits)["gold"].to_numpy()
    tested = read_split(examples, "test")["gold"].to_numpy()
    tokens = read_json(paths.encoder(alias) / "encoder.json")["numerals"]
    own = np.unique([value for _, value in tokens])
    values = np.union1d(trained, own)
    vocabulary = {
        "values": values.tolist(),
        "largest": float(trained.max()),
        "mean_log": round(float(np.log1p(trained).mean()), 6),
    }
    coverage = {
        "size": len(values),
        "encoder_size": len(own),
        "coverage": round(100 * float(np.isin(tested, values).mean()), 2),
        "encoder_coverage": round(100 * float(np.isin(tested, own).mean()), 2),
    }
    write_json(paths.vocabulary(corpus, alias), vocabulary)
    write_json(paths.coverage_record(corpus, alias), coverage)
