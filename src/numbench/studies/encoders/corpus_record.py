"""corpus.json, the record of a corpus's examples that git keeps beside the predictions."""

from typing import Any

import pyarrow.parquet as pq

from numbench.io import paths
from numbench.io.examples import read_split, summarise_examples
from numbench.io.files import atomic_path, write_json
from numbench.io.predictions import LATER_FLAGS


def write_corpus_record(
    study: str, corpus: str, about: dict[str, Any], selection: dict[str, Any], arm: str = "num"
) -> None:
    """Write `about`, with the settings that selected the examples and a digest of them.

    The test examples' flags go beside it, so that earlier predictions are sliced by them too.
    """
    examples = paths.examples_file(study, corpus, arm)
    test = read_split(examples, "test")
    flags = test.select([name for name in ("id", *LATER_FLAGS) if name in test.column_names])
    with atomic_path(paths.flags_file(study, corpus)) as partial:
        pq.write_table(flags, partial, compression="zstd")
    if "near_duplicate" in flags.column_names:
        about = about | {"near_duplicates": sum(flags["near_duplicate"].to_pylist())}
    settings = about.get("settings", {}) | selection
    record = about | {"settings": settings, "digest": summarise_examples(examples)["digest"]}
    write_json(paths.corpus_record(study, corpus), record)
