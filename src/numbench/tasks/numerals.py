"""The mask stage of the prediction study: one example for each numeral."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from tqdm import tqdm

from numbench.config.samples import Sample
from numbench.corpora.near_duplicates import near_duplicates_of
from numbench.corpora.statistics import describe_texts
from numbench.io import paths
from numbench.io.errors import UserError, say
from numbench.io.files import atomic_folder, digest_text, read_json
from numbench.tasks.record import write_corpus_record
from numbench.tasks.sampling import spread_rows
from numbench.text import Numeral, find_numerals
from numbench.text.window import Windows

_YEARS = range(1000, 2101)
_FIELDS = (
    "id",
    "passage",
    "group",
    "ordinal",
    "start",
    "end",
    "gold",
    "year",
    "visible",
    "apostrophe",
)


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


def passages_in(rows: pa.Table, content: str, *splits: str) -> pa.Table:
    """The passages of these splits. Each question's row holds its passage again, so one is kept."""
    chosen = rows.filter(pc.field("split").isin(splits))
    if content != "questions":
        return chosen
    return chosen.take(np.sort(np.unique(chosen["group"], return_index=True)[1]))


def against_training(
    examples: pa.Table, passages: pa.Table, train: pa.Table, tested: str = "test"
) -> pa.Table:
    """Flag each answer that is `seen` in training, and each `near_duplicate` of a passage there."""
    asked = examples.filter(pc.field("split") == tested)
    known, others = (passages.filter(pc.field("id").isin(x["passage"])) for x in (train, asked))
    is_near = near_duplicates_of(known["text"].to_pylist(), others["text"].to_pylist())
    near = pc.is_in(examples["passage"], others["id"].filter(pa.array(is_near, pa.bool_())))
    seen = pc.is_in(examples["gold"], pc.unique(train["gold"]))
    return examples.append_column("seen", seen).append_column("near_duplicate", near)


def _whole_passages(passages: pa.Table, counts: np.ndarray, most: int | None) -> pa.Table:
    """Passages in the order of a hash, until they hold `most` numerals."""
    if most is None:
        return passages
    order = np.argsort(
        [digest_text("sample", key) for key in passages["id"].to_pylist()], kind="stable"
    )
    return passages.take(np.sort(order[: np.searchsorted(np.cumsum(counts[order]), most) + 1]))


def examples_in(passages: pa.Table, split: str, window: int) -> pa.Table:
    """A row for each numeral: its place, its value, and the flags that scores are sliced by."""
    columns: list[list[Any]] = [[] for _ in _FIELDS]
    rows = zip(*(passages[name].to_pylist() for name in ("id", "group", "text")), strict=True)
    for key, group, text in tqdm(rows, split, len(passages), delay=3, mininterval=2):
        numerals = find_numerals(text)
        is_visible = _visible_elsewhere(text, numerals, window)
        for ordinal, numeral in enumerate(numerals):
            _, value, start, end = numeral
            apostrophe = text[max(start - 2, 0) : end + 1] == "&#39;"
            flags = _is_year(numeral), is_visible[ordinal], apostrophe
            fields = f"{key}-{ordinal}", key, group, ordinal, start, end, value, *flags
            for column, field in zip(columns, fields, strict=True):
                column.append(field)
    table = pa.table(dict(zip(_FIELDS, columns, strict=True)))
    return table.append_column("split", pa.repeat(split, len(table)))


def _visible_elsewhere(text: str, numerals: list[Numeral], window: int) -> list[bool]:
    """Whether each numeral's value stands again within its window."""
    visible = [False] * len(numerals)
    latest: dict[float, int] = {}
    windows = None
    for at, numeral in enumerate(numerals):
        if (before := latest.get(numeral.value)) is not None:
            windows, earlier = windows or Windows(text, window), numerals[before]
            visible[at] = windows.reach(numeral.start, numeral.end)[0] <= earlier.start
            visible[before] |= numeral.end <= windows.reach(earlier.start, earlier.end)[1]
        latest[numeral.value] = at
    return visible


def _is_year(numeral: Numeral) -> bool:
    return len(numeral.text) == 4 and numeral.text.isdigit() and int(numeral.value) in _YEARS
