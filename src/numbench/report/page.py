"""The report stage: one HTML page that needs nothing else."""

import base64
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import read_json, write_text
from numbench.report.corpus_tables import corpus_tables
from numbench.report.findings import findings
from numbench.report.glossary import Glossary
from numbench.report.published import ERRATA
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Table
from numbench.report.tables import claims_table, result_tables
from numbench.report.templates import render_html

_PLOT_ORDER = (
    "skills",
    "leaderboard",
    "encodings",
    "hits",
    "digit_distribution",
    "digit_confusion",
    "confusion",
)


def write_page(results: Results) -> None:
    """Write report.html, from the findings down to the provenance."""
    claims = read_json(paths.TABLES / "claims.json")
    tables = result_tables(results, claims)
    page = render_html(
        "page.html",
        glossary=Glossary(results),
        findings=findings(results, claims),
        verdicts=claims_table(results, claims) if claims else None,
        tally=Counter(claim["verdict"] for claim in claims),
        tables=tables,
        plots=list(_plots()),
        corpora=list(corpus_tables(results)),
        errata={
            table.title: notes
            for table in tables
            if (notes := [note for note in ERRATA.get(table.name, []) if note in table.notes])
        },
        provenance=_provenance(results.provenance()),
    )
    write_text(Path("report.html"), page)


def _plots() -> Iterator[tuple[str, str, str]]:
    """Each plot's title, caption and image."""
    for kind in _PLOT_ORDER:
        for file in sorted(paths.PLOTS.glob(f"png/{kind}*.png")):
            if not (beside := paths.caption_file(file.stem)).is_file():
                raise UserError(f"{file} has no caption. Run `dvc repro --single-item plot` first.")
            words = beside.read_text(encoding="utf-8")
            title, _, caption = words.partition("\n\n")
            yield title, caption.strip(), base64.b64encode(file.read_bytes()).decode()


def _provenance(records: list[dict[str, Any]]) -> Table:
    """A row for each model, with its commit and date. Machines are listed in the notes."""
    setups = [
        f"{record['model']} at {record['revision']}, on {record['device']}, with "
        + ", ".join(f"{name} {version}" for name, version in record["versions"].items())
        for record in records
    ]
    numbers = {setup: str(at) for at, setup in enumerate(dict.fromkeys(setups), 1)}
    rows: list[list[Entry]] = [
        [
            record["name"],
            str(record["seed"]),
            record["commit"] or "none",
            record["date"],
            numbers[setup],
            Figure(record["seconds"], decimals=0),
        ]
        for record, setup in zip(records, setups, strict=True)
    ]
    caption = "Seconds are those of training; for an untuned model, of predicting."
    header = ["model", "seed", "commit", "finished", "setup", "seconds"]
    notes = [f"Setup {number}: {setup}." for setup, number in numbers.items()]
    return Table("provenance", "Each model", caption, header, rows, notes)
