"""Examples with their text and each method's answer, like Sakamoto and Aizawa's Table 4."""

from collections.abc import Iterable, Mapping

import pandas as pd

from numbench.report.captions import describe_corpus
from numbench.report.example_texts import gap_texts
from numbench.report.results import Results
from numbench.report.table import Entry, Table
from numbench.text.numerals import format_numeral


def samples_table(
    results: Results,
    corpus: str,
    runs: Mapping[str, pd.DataFrame],
    picks: Iterable[tuple[str, str]],
) -> Table:
    """One row for each pick, which is a reason and an id. `runs` are indexed by id."""
    texts = gap_texts(corpus)
    rows: list[list[Entry]] = []
    for reason, key in picks:
        answer = next(iter(runs.values())).loc[key, "gold"]
        guesses = (run.loc[key, "pred_1"] for run in runs.values())
        rows.append([reason, *texts[key], *map(format_numeral, [answer, *guesses])])
    return Table(
        f"prediction_table4_{corpus}",
        "Examples" + (" (Sakamoto and Aizawa, Table 4)" if results.is_the_papers(corpus) else ""),
        f"{describe_corpus(results, 'prediction', corpus)} Picked by log error, at the first seed.",
        ["picked because", "passage", "answer", *runs],
        rows,
    )
