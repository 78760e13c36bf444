"""The tables stage: every table in three formats, the verdicts and the findings."""

from typing import Any

from numbench.config.claims import FEWEST_GROUPS, MARGIN
from numbench.config.params import STUDIES
from numbench.io import paths
from numbench.io.files import atomic_folder, write_json, write_text
from numbench.report.agreement import agreement_table
from numbench.report.asked import asked_table
from numbench.report.captions import describe_encoders, warn_out_of_date
from numbench.report.corpus_tables import corpus_tables
from numbench.report.encodings import encodings_table
from numbench.report.findings import as_markdown, findings
from numbench.report.formats import write_table
from numbench.report.leaderboard import leaderboard_table, leaderboards
from numbench.report.metric_tables import masking_tables, prediction_tables, summary_table
from numbench.report.results import OUT_OF_DATE, Results
from numbench.report.skills import skills_table
from numbench.report.table import Entry, Figure, PValue, Table
from numbench.report.variants import variants_table

_AUDITS = (
    "Leaning on numbers is judged as an audit judges it: one model, on the test texts that hold a "
    f"number, with a margin of {MARGIN:g} point. Its effect is the share of answers that the "
    "named rewrite changes, and is corrected for the five rewrites."
)


def write_tables(results: Results, claims: list[dict[str, Any]]) -> None:
    """Replace the folder tables/."""
    claims = [_with_staleness(results, claim) for claim in claims]
    tables = [*result_tables(results, claims), *corpus_tables(results)]
    if claims:
        tables.append(claims_table(results, claims))
    if results.corpora("prediction"):
        tables.append(summary_table(results))
    with atomic_folder(paths.TABLES) as folder:
        write_json(folder / "claims.json", claims)
        write_text(folder / "findings.md", as_markdown(findings(results, claims)))
        for table in filter(lambda table: table.rows, tables):
            write_table(table, folder)


def result_tables(results: Results, claims: list[dict[str, Any]]) -> list[Table]:
    """The tables of metrics that have any rows."""
    tables = [
        skills_table(results),
        variants_table(results),
        asked_table(results),
        *(leaderboard_table(results, board) for board in leaderboards(results)),
        encodings_table(results, claims),
        agreement_table(results),
    ]
    tables += [*prediction_tables(results), *masking_tables(results)]
    return [table for table in tables if table.rows]


def claims_table(results: Results, claims: list[dict[str, Any]]) -> Table:
    """A row for each verdict."""
    rows: list[list[Entry]] = [
        [
            claim["claim"],
            results.marked_title(claim["setting"]["study"], claim["setting"]["corpus"]),
            claim["verdict"],
            _comparison(claim)
            + f"; only {claim['groups']} passages" * (claim["groups"] < FEWEST_GROUPS)
            + f" ({OUT_OF_DATE})" * claim.get("out_of_date", False),
            Figure(
                claim["effect"], claim["low"], claim["high"], 3 if "lmae" in claim["metric"] else 1
            ),
            PValue(claim["p_adjusted"]),
        ]
        for claim in claims
    ]
    studies = [study for study in STUDIES if results.corpora(study)]
    caption = [
        "The effect is the first cell's figure minus the second's, with its paired 95% interval. "
        "A verdict needs p below 0.05 after Holm's correction for all the tests of the same two "
        "cells, and holds only for the encoder and the data that were run. Inconclusive does not "
        "mean equal.",
        *[_AUDITS] * any("audit" in claim for claim in claims),
        describe_encoders(results, *studies),
    ]
    header = ["claim", "corpus", "verdict", "comparison", "effect", "corrected p"]
    warning = warn_out_of_date(results, results.cells_in(*studies))
    return Table("claims", "Verdicts", " ".join(caption) + warning, header, rows)


def _comparison(claim: dict[str, Any]) -> str:
    if "audit" not in claim:
        return f"{claim['metric']}: {claim['model']} vs {claim['reference']}"
    only = "; no other rewrite was stored" if len(claim["rewrites"]) == 1 else ""
    return f"answers changed: {claim['model']}, {claim['reference']}{only}"


def _with_staleness(results: Results, claim: dict[str, Any]) -> dict[str, Any]:
    """Add `out_of_date` to a verdict that rests on such a cell."""
    cells = results.cells(claim["setting"]["study"], claim["setting"]["corpus"])
    compared = [cell for cell in cells if cell.name in (claim["model"], claim["reference"])]
    return claim | {"out_of_date": True} if any(map(results.changes, compared)) else claim
