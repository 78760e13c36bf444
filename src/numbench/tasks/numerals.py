"""Turn passages into examples: one for each numeral, with the flags that scores are sliced by."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from tqdm import tqdm

from numbench.corpora.near_duplicates import near_duplicates_of
from numbench.text import Numeral, find_numerals
from numbench.text.question import Windows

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


def passages_in(rows: pa.Table, content: str, *splits: str) -> pa.Table:
    """Return the passages of these splits.

    Each question's row holds its passage again, so one is kept.
    """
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


def examples_in(passages: pa.Table, split: str, window: int) -> pa.Table:
    """Return a row for each numeral: its place, its value, and the flags that slice scores."""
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
    """Tell whether each numeral's value stands again within its window."""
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
