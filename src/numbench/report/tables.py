"""The tables stage: every table in three formats, the verdicts and the findings."""

from pathlib import Path
from typing import Any

from numbench.common.files import atomic_folder, write_json, write_text
from numbench.report.agreement import agreement_table
from numbench.report.corpus_tables import corpus_tables
from numbench.report.findings import findings
from numbench.report.metric_tables import masking_tables, prediction_tables, summary_table
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Table, write_table
from numbench.scoring.claims import FEWEST_GROUPS, judge_claims
from numbench.workspace.params import STUDIES

TABLES = Path("tables")


def write_tables() -> None:
    results = Results()
    claims = judge_claims(results.params)
    tables = [*result_tables(results), *corpus_tables(results)]
    if claims:
        tables.append(claims_table(results, claims))
    if results.corpora("prediction"):
        tables.append(summary_table(results))
    with atomic_folder(TABLES) as folder:
        write_json(folder / "claims.json", claims)
        write_text(folder / "findings.md", findings(results, claims))
        for table in filter(lambda table: table.rows, tables):
            write_table(table, folder)


def result_tables(results: Results) -> list[Table]:
    tables = [agreement_table(results), *prediction_tables(results), *masking_tables(results)]
    return [table for table in tables if table.rows]


def claims_table(results: Results, claims: list[dict[str, Any]]) -> Table:
    rows: list[list[Entry]] = [
        [
            claim["claim"],
            results.marked_title(claim["setting"]["study"], claim["setting"]["corpus"]),
            claim["verdict"],
            f"{claim['metric']}: {claim['model']} vs {claim['reference']}"
            + f"; only {claim['groups']} passages" * (claim["groups"] < FEWEST_GROUPS),
            Figure(
                claim["effect"], claim["low"], claim["high"], 3 if "lmae" in claim["metric"] else 1
            ),
            Figure(claim["p_adjusted"], decimals=3),
        ]
        for claim in claims
    ]
    studies = [study for study in STUDIES if results.corpora(study)]
    caption = [
        "The effect is the first cell's figure minus the second's, with its paired 95% interval. "
        f"A verdict needs p below 0.05 after Holm's correction for {len(claims)} comparisons, and "
        "holds only for the encoder and the data that were run. Inconclusive does not mean equal.",
        results.describe_encoders(*studies),
    ]
    header = ["claim", "corpus", "verdict", "comparison", "effect", "corrected p"]
    return Table("claims", "Verdicts", " ".join(caption), header, rows)
