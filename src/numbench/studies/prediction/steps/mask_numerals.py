"""The `mask` stage: one example for each numeral of a corpus."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from numbench.config.training import training_for
from numbench.corpora.statistics import describe_texts
from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.files import atomic_folder, digest_text, read_json
from numbench.steps.inputs import Inputs
from numbench.studies.encoders.corpus_record import write_corpus_record
from numbench.studies.encoders.params import Sample
from numbench.studies.encoders.settings import trains_on_validation
from numbench.tasks.numerals import against_training, examples_in, passages_in
from numbench.tasks.sampling import spread_rows
from numbench.text.numerals import find_numerals


def run(inputs: Inputs, corpus: str) -> None:
    inputs.file(paths.prepared(corpus))
    entry = inputs.parameter("prediction", "corpora", corpus)
    study = {"training": inputs.parameter("prediction", "training"), "corpora": {corpus: entry}}
    sample = inputs.settings(Sample, "prediction", "corpora", corpus, "sample")
    in_study = inputs.parameter("prediction", "train_on_validation")
    window = training_for(study, corpus, {}).window
    mask_numerals(corpus, sample, window, trains_on_validation(in_study, entry))


def mask_numerals(corpus: str, sample: Sample, window: int, with_validation: bool) -> None:
    """Write a corpus's sampled passages, and one example for each numeral in them."""
    prepared = paths.prepared(corpus)
    rows = pq.read_table(prepared / "rows.parquet", columns=["id", "group", "split", "text"])
    about = read_json(prepared / "about.json") | {"examples": {}, "available": {}}
    passages, examples, without = [], [], 0
    for split, most in sample.sizes().items():
        in_split = passages_in(rows, about["content"], split)
        counts = np.array([len(find_numerals(text)) for text in in_split["text"].to_pylist()])
        if not counts.any():
            raise UserError(
                f"{corpus}: the {split} split has no numeral to predict. Add text with numerals, "
                "or take the corpus out of prediction.corpora."
            )
        without += int((counts == 0).sum())
        kept = in_split.filter(counts > 0)
        if sample.spread:
            available = examples_in(kept, split, window)
            asked = available.take(spread_rows(available, most))
            kept = kept.filter(pc.is_in(kept["id"], asked["passage"]))
        else:
            kept = _whole_passages(kept, counts[counts > 0], most)
            asked = examples_in(kept, split, window)
        passages.append(kept)
        examples.append(asked)
        about["examples"][split], about["available"][split] = len(examples[-1]), int(counts.sum())
    table = pa.concat_tables(examples)
    trained = pa.concat_tables(examples[: 2 if with_validation else 1])
    table = against_training(table, pa.concat_tables(passages), trained)
    about |= {
        "without_a_numeral": without,
        "train": describe_texts(passages[0]["text"].to_pylist()),
    }
    with atomic_folder(paths.examples("prediction", corpus)) as folder:
        pq.write_table(pa.concat_tables(passages), folder / "passages.parquet")
        pq.write_table(table, folder / "examples.parquet")
    write_corpus_record("prediction", corpus, about, {"sample": sample.recorded()})
    say(f"{corpus}: {about['examples']} examples; {without} passages have no numeral")


def _whole_passages(passages: pa.Table, counts: np.ndarray, most: int | None) -> pa.Table:
    """Return passages in the order of a hash, until they hold `most` numerals."""
    if most is None:
        return passages
    order = np.argsort(
        [digest_text("sample", key) for key in passages["id"].to_pylist()], kind="stable"
    )
    return passages.take(np.sort(order[: np.searchsorted(np.cumsum(counts[order]), most) + 1]))
