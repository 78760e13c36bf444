"""The tables that describe the corpora."""

from collections.abc import Iterator
from typing import Any

from numbench.config.params import STUDIES
from numbench.io.records import read_corpus_record
from numbench.report.captions import describe_corpus
from numbench.report.published import published
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Table
from numbench.report.words import corpus_name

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


def corpus_tables(results: Results) -> Iterator[Table]:
    """The statistics of the training splits, and the sizes of all splits."""
    if results.corpora("prediction"):
        yield _statistics(results)
    if any(map(results.corpora, STUDIES)):
        yield _splits(results)


def _statistics(results: Results) -> Table:
    """Sakamoto and Aizawa's Table 2, with their figures beside ours."""
    corpora = results.corpora("prediction")
    columns: list[tuple[str, dict[str, Any]]] = []
    for corpus in corpora:
        ours = read_corpus_record("prediction", corpus).get("train", {})
        columns.append((corpus_name(results, "prediction", corpus), ours))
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
        " ".join(describe_corpus(results, "prediction", corpus) for corpus in corpora),
        ["statistic", *(heading for heading, _ in columns)],
        rows,
        ["Only passages with a numeral count. Our tokens are words, numerals and punctuation."],
    )


def _splits(results: Results) -> Table:
    """A row for each corpus: its splits, its leakage, and the rows left out."""
    rows = []
    credits: dict[str, None] = {}
    for study in STUDIES:
        for corpus in results.corpora(study):
            about = read_corpus_record(study, corpus)
            row: list[Entry] = [study, corpus_name(results, study, corpus)]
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
