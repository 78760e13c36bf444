"""The `probes` stage: NumerSense's sentences, as examples."""

from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq

from numbench.config.corpora import read_sources
from numbench.corpora.download import DOWNLOADS
from numbench.io import paths
from numbench.io.files import atomic_folder
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.corpus_record import write_corpus_record
from numbench.tasks.numersense import NOTE, read_probes


def run(inputs: Inputs, name: str, catalogue: str) -> None:
    source = read_sources(inputs.file(Path(catalogue)))[name]
    passages, examples = read_probes(name, source, DOWNLOADS)
    with atomic_folder(paths.examples("prediction", name)) as folder:
        pq.write_table(passages, folder / "passages.parquet")
        pq.write_table(examples, folder / "examples.parquet")
    sizes = dict(Counter(examples["split"].to_pylist()))
    about = {
        "generated": False,
        "credits": [f"{source.credit} ({source.licence})"],
        "content": "probes",
        "note": NOTE,
        "split": "given",
        "entities": None,
        "examples": sizes,
        "available": sizes,
    }
    write_corpus_record("prediction", name, about, {})
