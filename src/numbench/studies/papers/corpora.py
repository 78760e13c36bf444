"""The tables and the plot that describe the corpora."""

from collections.abc import Iterator
from typing import Any

from numbench.report.results import Results, Workspace
from numbench.report.table import Entry, Figure, Plot, Table
from numbench.studies.encoders.captions import describe_corpus
from numbench.studies.encoders.published import published
from numbench.studies.encoders.results import encoder_studies
from numbench.studies.encoders.tables import PAPER_COLUMN
from numbench.studies.prediction.results import PredictionResults

SIZES_PLOT = "digit_distribution"
# Each key of `describe_texts` that Table 2 has: its heading and its decimals.
STATISTICS = {
    "passages": ("passages", 0),
    "mean_tokens": ("tokens a passage", 1),
    "numerals": ("numerals", 0),
    "integers_pct": ("integers, %", 1),
    "one_time_pct": ("one-time values, %", 2),
    "variety": ("distinct values", 0),
    "duplication": ("repeated in a passage", 0),
    "mean": ("mean", None),
    "median": ("median", None),
}


def corpus_tables(workspace: Workspace) -> Iterator[Table]:
    """Tabulate the statistics of the training splits, and the sizes of all splits."""
    if (results := _prediction(workspace)).corpora:
        yield _statistics(results)
    yield _splits(workspace)


def plot_sizes(own: Results) -> Iterator[Plot]:
    """Draw Sakamoto and Aizawa's Figure 2: how many numerals each corpus has of each size."""
    from numbench.report import figures  # Only this stage needs matplotlib.

    results = _prediction(own.workspace)
    counts = {
        results.corpus_name(corpus).words: about["train"]["distribution"]
        for corpus in results.corpora
        if (about := results.about(corpus))
    }
    if counts:
        figure = figures.digit_distribution(counts)
        yield Plot(SIZES_PLOT, "Numerals by size", "The training splits.", figure)


def _prediction(workspace: Workspace) -> PredictionResults:
    return workspace.results_as("prediction", PredictionResults)


def _statistics(results: PredictionResults) -> Table:
    """Make Sakamoto and Aizawa's Table 2, with their figures beside ours."""
    corpora = results.corpora
    columns: list[tuple[str, dict[str, Any]]] = []
    for corpus in corpora:
        ours = results.about(corpus).get("train", {})
        columns.append((results.corpus_name(corpus), ours))
        if results.is_the_papers(corpus) and (theirs := published("table2", corpus)):
            columns.append(("paper", theirs))
    rows: list[list[Entry]] = [
        [
            heading,
            *(
                Figure(figures[key], decimals=decimals) if figures else "not run"
                for _, figures in columns
            ),
        ]
        for key, (heading, decimals) in STATISTICS.items()
    ]
    has_the_papers = len(columns) > len(corpora)
    return Table(
        "prediction_table2",
        "The training splits" + (" (Sakamoto and Aizawa, Table 2)" if has_the_papers else ""),
        " ".join(describe_corpus(results, corpus) for corpus in corpora),
        ["statistic", *(heading for heading, _ in columns)],
        rows,
        ["Only passages with a numeral count. Our tokens are words, numerals and punctuation."],
        terms=PAPER_COLUMN,
    )


def _splits(workspace: Workspace) -> Table:
    """Make a row for each corpus: its splits, its leakage, and the rows left out."""
    rows = []
    credits: dict[str, None] = {}
    for results in encoder_studies(workspace):
        for corpus in results.corpora:
            about = results.about(corpus)
            row: list[Entry] = [results.study, results.corpus_name(corpus)]
            if not about:
                rows.append([*row, *["not run"] * 7])
                continue
            credits |= dict.fromkeys(about["credits"])
            counts = [about["examples"].get(split) for split in ("train", "validation", "test")]
            counts.append(None if "source" in about else about.get("leaked"))
            counts.append(about.get("near_duplicates"))
            dropped = about["dropped"] | {"no numeral": about.get("without_a_numeral")}
            row.append("transfer" if "source" in about else about["split"])
            row += ["" if count is None else Figure(count, decimals=0) for count in counts]
            row.append("; ".join(f"{why}: {count:,}" for why, count in dropped.items() if count))
            rows.append(row)
    caption = (
        "Examples in each split: numerals, texts or questions. A leaked test text equals a "
        "training text once its numbers are masked. A near-duplicate's text shares four fifths of "
        "its word pairs with a training text. Grouped and given splits keep each group on one "
        "side, and clustered ones near-duplicates too."
    )
    header = ["study", "corpus", "split", "train", "validation", "test", "leaked"]
    header += ["near-duplicates", "rows left out"]
    notes = [f"Source: {credit}." for credit in credits]
    return Table("corpora", "Splits and leakage", caption, header, rows, notes)
