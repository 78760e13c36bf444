"""The tables stage: every table in three formats, the verdicts and the findings."""

from numbench.io import paths
from numbench.io.files import atomic_folder, write_json, write_text
from numbench.report.agreement import agreement_table
from numbench.report.asked import asked_table
from numbench.report.corpus_tables import corpus_tables
from numbench.report.decoders import decoder_tables
from numbench.report.encodings import encodings_table
from numbench.report.findings import as_markdown, findings
from numbench.report.formats import write_table
from numbench.report.leaderboard import leaderboard_table, leaderboards
from numbench.report.metric_tables import masking_tables, prediction_tables, summary_table
from numbench.report.one_more_guess import one_more_guess_table
from numbench.report.results import Results
from numbench.report.skills import skills_table
from numbench.report.table import Table
from numbench.report.variants import variants_table
from numbench.report.verdicts import Verdict, verdicts_table, with_staleness


def write_tables(results: Results, claims: list[Verdict]) -> None:
    """Replace the folder tables/."""
    claims = [with_staleness(results, claim) for claim in claims]
    tables = [*result_tables(results, claims), *corpus_tables(results)]
    tables.append(verdicts_table(results, claims))
    if results.corpora("prediction"):
        tables.append(summary_table(results))
    found = findings(results, claims)
    with atomic_folder(paths.TABLES) as folder:
        write_json(folder / "claims.json", claims)
        write_text(folder / "findings.md", as_markdown(found))
        for table in filter(lambda table: table.rows, tables):
            write_table(table, folder)


def result_tables(results: Results, claims: list[Verdict]) -> list[Table]:
    """The tables of metrics that have any rows."""
    tables = [
        *decoder_tables(results, claims),
        skills_table(results),
        variants_table(results),
        asked_table(results),
        *(leaderboard_table(results, board) for board in leaderboards(results)),
        encodings_table(results, claims),
        agreement_table(results),
        one_more_guess_table(results),
    ]
    tables += [*prediction_tables(results), *masking_tables(results)]
    return [table for table in tables if table.rows]
