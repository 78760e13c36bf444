"""A corpus's confusion matrices: of labels, or of the number of digits."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from numbench.io.runs import read_runs
from numbench.report.table import Plot
from numbench.runs.cell import Cell
from numbench.studies.encoders.captions import describe_corpus, describe_runs
from numbench.studies.encoders.results import EncoderResults


def confusion_plot(
    results: EncoderResults,
    name: str,
    cells: list[Cell],
    what: str,
    classes: Sequence[str],
    count: Callable[[pd.DataFrame], np.ndarray],
    across: int,
) -> Iterator[Plot]:
    """Draw a matrix for each cell that has been run. `count` makes one from a run's records."""
    from numbench.report import figures  # Only this stage needs matplotlib.
    from numbench.report.lettering import short_names

    # Models first, so that each training arm fills a row.
    cells = sorted((x for x in cells if not x.encoding), key=lambda cell: not cell.encoder)
    matrices = [
        (results.cell_in_words(cell, ",\n"), np.mean([count(x.records) for x in runs], axis=0))
        for cell in cells
        if (runs := read_runs(cell.files))
    ]
    if not matrices:
        return
    corpus, (names, key) = cells[0].corpus, short_names(classes)
    described = describe_corpus(results, corpus, title=results.capitalised_corpus(corpus))
    caption = "Counts, shaded by row." if len(classes) == 2 else "Percent of each row."
    caption += f"{key} {described} {describe_runs(results, cells)}"
    if any((counts.sum(axis=1) == 0).any() for _, counts in matrices):
        caption += " A grey row has no example."
    title = f"True against predicted {what}: {results.corpus_name(corpus).words}"
    yield Plot(name, title, caption, figures.confusions(matrices, names, what, across))
