"""The vocab stage: the values that a model of a corpus can answer with."""

import numpy as np

from numbench.common import layout
from numbench.common.files import read_json, write_json
from numbench.common.records import read_split
from numbench.common.settings import read_yaml


def build_vocabulary(corpus: str, alias: str) -> None:
    examples = layout.examples("prediction", corpus) / "examples.parquet"
    further = ["validation"] if read_yaml()["prediction"]["train_on_validation"] else []
    trained = read_split(examples, "train", *further)["gold"].to_numpy()
    tested = read_split(examples, "test")["gold"].to_numpy()
    tokens = read_json(layout.encoder(alias) / "encoder.json")["numerals"]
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
    write_json(layout.vocabulary(corpus, alias), vocabulary)
    write_json(layout.results("prediction", corpus) / f"vocabulary__{alias}.json", coverage)
