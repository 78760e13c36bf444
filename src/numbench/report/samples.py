"""The samples stage: examples like those of Sakamoto and Aizawa's Table 4.

For each method the rule takes the example that it alone gets right, and the one on which its log
error is smallest beside that of the others; for all together, the largest mean error. Ties go to
the first id.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from numbench.common import layout
from numbench.common.files import atomic_folder, write_text
from numbench.common.records import read_split
from numbench.examples.numerals import MASK
from numbench.report.results import Results
from numbench.report.table import Entry, Table, write_table
from numbench.scoring.metrics import log_errors
from numbench.scoring.stored import read_runs
from numbench.text.numerals import spell

_METHODS = ("cel", "ln", "reg")
_CONTEXT = 120  # Characters on each side of the mask.


def write_samples() -> None:
    results = Results()
    with atomic_folder(Path("data/samples")) as folder:
        write_text(folder / "README.md", "These tables quote the corpora. Do not commit them.\n")
        for corpus in results.corpora("prediction"):
            if table := _table(results, corpus):
                write_table(table, folder)


def pick(errors: pd.DataFrame) -> Iterator[tuple[str, str]]:
    """The reason and the id of each sample, from the log errors of each method by id."""
    errors = errors.sort_index()
    for method in errors if errors.shape[1] > 1 else []:
        own, others = errors[method], errors.drop(columns=method).min(axis=1)
        if (alone := (own == 0) & (others > 0)).any():
            yield f"only {method} is right", alone.idxmax()
        if (others > own).any():
            yield f"{method} is nearest by most", (others - own).idxmax()
    yield "all are farthest", errors.mean(axis=1).idxmax()


def _table(results: Results, corpus: str) -> Table | None:
    cells = [cell for cell in results.cells("prediction", corpus) if cell.encoder]
    cells = [cell for cell in cells if cell.name in _METHODS] or cells
    runs = {cell.name: found[0].set_index("id") for cell in cells if (found := read_runs(cell))}
    if not runs:
        return None
    folder = layout.examples("prediction", corpus)
    examples, passages = (
        read_split(folder / f"{name}.parquet", "test").to_pandas().set_index("id")
        for name in ("examples", "passages")
    )
    firsts = pd.DataFrame({name: run["pred_1"] for name, run in runs.items()}).loc[examples.index]
    gold = examples["gold"].to_numpy()
    errors = firsts.apply(lambda first: log_errors(gold, np.asarray(first)))
    rows: list[list[Entry]] = []
    for reason, key in pick(errors):
        passage, start, end, answer = examples.loc[key, ["passage", "start", "end", "gold"]]
        text = passages.loc[passage, "text"]
        shown = text[max(start - _CONTEXT, 0) : start] + MASK + text[end : end + _CONTEXT]
        rows.append([reason, shown, *map(spell, [answer, *firsts.loc[key]])])
    return Table(
        f"prediction_table4_{corpus}",
        "Examples (Sakamoto and Aizawa, Table 4)",
        f"{results.describe_corpus('prediction', corpus)} Picked by log error, at the first seed.",
        ["picked because", "passage", "answer", *runs],
        rows,
    )
