"""Examples with their text and each method's answer, like Sakamoto and Aizawa's Table 4."""

from collections.abc import Iterable, Mapping

import pandas as pd

from numbench.io import paths
from numbench.io.examples import read_split
from numbench.report.captions import describe_corpus
from numbench.report.results import Results
from numbench.report.table import Entry, Table
from numbench.text.numerals import MASK, format_numeral

_CONTEXT = 120  # Characters on each side of the mask.


def samples_table(
    results: Results,
    corpus: str,
    runs: Mapping[str, pd.DataFrame],
    picks: Iterable[tuple[str, str]],
) -> Table:
    """One row for each pick, which is a reason and an id. `runs` are indexed by id."""
    folder = paths.examples("prediction", corpus)
    examples, passages = (
        read_split(folder / f"{name}.parquet", "test").to_pandas().set_index("id")
        for name in ("examples", "passages")
    )
    rows: list[list[Entry]] = []
    for reason, key in picks:
        passage, start, end, answer = examples.loc[key, ["passage", "start", "end", "gold"]]
        text = passages.loc[passage, "text"]
        shown = text[max(start - _CONTEXT, 0) : start] + MASK + text[end : end + _CONTEXT]
        guesses = (run.loc[key, "pred_1"] for run in runs.values())
        rows.append([reason, shown, *map(format_numeral, [answer, *guesses])])
    return Table(
        f"prediction_table4_{corpus}",
        "Examples (Sakamoto and Aizawa, Table 4)",
        f"{describe_corpus(results, 'prediction', corpus)} Picked by log error, at the first seed.",
        ["picked because", "passage", "answer", *runs],
        rows,
    )
