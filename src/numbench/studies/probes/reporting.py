"""The probes study's findings, tables and plots."""

from collections.abc import Iterator

from numbench.io.files import read_json
from numbench.io.records import Metrics
from numbench.report import probe_parts
from numbench.report.answers import answer_from
from numbench.report.findings import Finding
from numbench.report.page import Section
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Plot, Table, figure_of, table_anchor
from numbench.report.verdicts import verdicts_table
from numbench.report.words import in_letters
from numbench.runs.cell import Cell
from numbench.runs.claims import Verdict
from numbench.scoring.gradings.probes import SIZE_ERROR
from numbench.studies.probes.results import ProbeResults
from numbench.studies.probes.storing import TOKENS


def findings(results: ProbeResults, verdicts: list[Verdict]) -> Iterator[Finding]:
    asked = {name: x for name, x in _scores(results).items() if "larger_verdict" in x}
    if asked:
        question = "Does a model hold more than it says?"
        yield Finding(question, _held_and_said(asked), table_anchor(probe_parts.GAPS))
    if verdicts:
        question = "Does Loss_NUM put more of a number's size into the hidden states?"
        yield answer_from(results.workspace, question, verdicts, no="no")


def sections(results: ProbeResults, verdicts: list[Verdict]) -> Iterator[Section]:
    scores = _scores(results)
    tokens = {_name(results, x): read_json(x.folder / TOKENS) for x in _as_they_come(results)}
    tables = [
        probe_parts.gaps_table(scores),
        probe_parts.layers_table(scores, _digits(results, _as_they_come(results))),
        probe_parts.tokens_table(tokens),
        _trained_table(results),
    ]
    for table in tables:
        table.caption += warn_out_of_date(results.workspace, results.cells)
    judged = verdicts_table(results.workspace, verdicts, results.study)
    yield Section(results.study, "What hidden states hold", [results.study, *tables, judged])


def plots(results: ProbeResults) -> Iterator[Plot]:
    from numbench.report.probe_plots import layers_plot  # Only this stage needs matplotlib.

    if cells := _as_they_come(results):
        models = {_name(results, x): (results.metrics(x), results.runs_of(x)) for x in cells}
        yield layers_plot(results.study, models, _digits(results, cells))


def _held_and_said(asked: dict[str, Metrics]) -> str:
    """Say how many models hold the larger of two numbers and do not say it, with the widest gap."""
    holding = [name for name, x in asked.items() if x["larger_verdict"] == "holds_more"]
    total = in_letters(len(asked))
    if not holding:
        return f"None of {total} is shown to, on the larger of two generated numbers."
    widest = max(holding, key=lambda name: asked[name]["larger_gap"])
    return (
        f"Yes, {in_letters(len(holding))} of {total} do on the larger of two generated numbers, "
        f"and {widest} by the most: {probe_parts.gap_of(asked[widest], 'larger').shown} points."
    )


def _trained_table(results: ProbeResults) -> Table:
    """Make a row for each corpus and method of the prediction study."""
    cells = [cell for cell in results.cells if cell.trained_on]
    keys = {SIZE_ERROR: "log error of size", "size": "size", "digits": "digits", "larger": "larger"}
    rows: list[list[Entry]] = [
        [
            results.place_of(cell),
            _name(results, cell),
            *(figure_of(results.metrics(cell), key) for key in keys),
        ]
        for cell in cells
    ]
    seeds = " or ".join(map(str, sorted({len(cell.seeds) for cell in cells})))
    caption = (
        "Linear probes of the encoders that were trained to predict numerals, on generated "
        f"{_digits(results, cells)}-digit numbers: the mean distance in log10 of the size that is "
        "read, and then how often each probe is right, in percent. The 95% intervals cover the "
        f"examples and the {seeds} seeds."
    )
    header = ["trained on", "method", *keys.values()]
    return Table("probes_trained", "After training", caption, header, rows)


def _digits(results: ProbeResults, cells: list[Cell]) -> int:
    """Return the length that these cells were probed at. params.yaml can have changed since."""
    records = filter(None, map(results.provenance, cells))
    return next((record["settings"]["digits"] for record in records), results.section.digits)


def _as_they_come(results: ProbeResults) -> list[Cell]:
    return [cell for cell in results.cells if not cell.trained_on and results.metrics(cell)]


def _scores(results: ProbeResults) -> dict[str, Metrics]:
    return {_name(results, cell): results.metrics(cell) for cell in _as_they_come(results)}


def _name(results: ProbeResults, cell: Cell) -> str:
    return results.cell_in_words(cell) + results.marks_of(cell)
