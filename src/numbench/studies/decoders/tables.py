"""The decoder study's tables: a row for each task and method, and a note on each task."""

from collections.abc import Iterator

from numbench.io.records import Metrics
from numbench.report.old_reader import explain_old_reader
from numbench.report.results import OUT_OF_DATE
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.report.verdicts import WHAT_LEVEL_IS
from numbench.runs.cell import Cell
from numbench.runs.claims import Verdict
from numbench.runs.scores import by_test_set
from numbench.studies.decoders.results import DecoderResults

# By grading: the table's name, and the heading of each metric. Models of plain text rank numerals.
_TABLES = {
    "written": (
        "decoders",
        {"exact": "exact", "exact_longer": "twice as long", "log_error": "log error"},
    ),
    "numerals": ("decoders_text", {"hit@1": "hit@1", "hit@10": "hit@10", "lmae": "lmae"}),
}
_TERMS = {
    "twice as long": "exact answers on numbers with twice the digits of the longest in training",
    "log error": "the mean of log10(1 + the absolute error), which is about the error's digits",
    "TFLOPs": "trillions of operations in training",
}
_CAPTION = (
    "Right answers in percent, on items that were not trained on, with 95% intervals. "
    f"Better, worse and level are the outcomes against cross-entropy. {WHAT_LEVEL_IS} The "
    "cost is an estimate, from the weights and the tokens of one run."
)


def decoder_tables(results: DecoderResults, verdicts: list[Verdict]) -> Iterator[Table]:
    outcomes = {
        (verdict.cell_keys[0], verdict.metric): verdict.outcome
        for verdict in verdicts
        if verdict.outcome != "undecided"
    }
    for grading, (name, columns) in _TABLES.items():
        cells = [cell for cell in results.cells if results.grading_name(cell) == grading]
        if not any("exact_longer" in results.metrics(cell) for cell in cells):
            columns = {key: heading for key, heading in columns.items() if key != "exact_longer"}
        yield Table(
            name,
            "Losses and encodings in decoders",
            _CAPTION + explain_old_reader(map(results.is_by_old_reader, cells)),
            ["task", "method", *columns.values(), "learning rate", "TFLOPs"],
            [_row(results, cell, list(columns), outcomes) for cell in cells],
            [note for tested in by_test_set(cells) for note in _notes(results, tested)],
            has_real_names=True,
            terms=_TERMS,
        )


def _row(
    results: DecoderResults, cell: Cell, keys: list[str], outcomes: dict[tuple[str, str], str]
) -> list[Entry]:
    metrics, record = results.metrics(cell), results.provenance(cell)
    row: list[Entry] = [results.place_of(cell), results.cell_name(cell)]
    row += [figure_of(metrics, key, mark=outcomes.get((cell.key, key), "")) for key in keys]
    if not metrics:
        return [*row, "", ""]
    rate = record.get("learning_rate", record["settings"]["training"]["learning_rate"])
    teraflops = metrics["training_gflops"] / 1000
    return [*row, Figure(rate, decimals=None), Figure(teraflops, decimals=2)]


def _notes(results: DecoderResults, cells: list[Cell]) -> Iterator[str]:
    """Describe a test set by one of its cells, a current one if there is any, and name the rest."""
    scored = [cell for cell in cells if results.metrics(cell)]
    if scored:
        yield _describe(results, min(scored, key=lambda cell: bool(results.changes(cell))))
    for cell in filter(results.changes, scored):
        yield f"{cell.key} is {OUT_OF_DATE} (changed: {', '.join(results.changes(cell))})."


def _describe(results: DecoderResults, cell: Cell) -> str:
    """Say in a sentence what a cell was trained on, and tested on."""
    record, metrics, test = (
        results.provenance(cell),
        results.metrics(cell),
        results.test_record(cell),
    )
    assert test, "A task is prepared before any of its cells is run."
    model, material, training = (record["settings"][x] for x in ("model", "material", "training"))
    size = f" of up to {material['digits']} digits" if material["digits"] else ""
    rates = training["learning_rates"]
    parts = [
        record["model"] + (", with LoRA" if model["lora"] is not None else ""),
        f"{record['examples_seen']:,} examples of {', '.join(material['train'])}{size}",
        "filled up with zeros" if material["padded"] else "",
        f"{record['steps']:,} steps in {record['precision']}",
        f"the best of {len(rates)} learning rates on validation" if rates else "",
        "one seed" if metrics["seeds"] == 1 else f"the mean of {metrics['seeds']} seeds",
        _count_test_items(metrics, test["n_available"]),
        "guessing scores 50" if material["train"] == ["drills/compare"] else "",
        test["note"],
    ]
    return f"{results.place_of(cell).words}: {'; '.join(filter(None, parts))}."


def _count_test_items(metrics: Metrics, available: int) -> str:
    asked = metrics["n_asked" if "n_asked" in metrics else "n"]
    told = f"{metrics['n']:,} test items"
    if metrics["n"] < asked:
        told += " of the trained lengths"
    if "n_longer" in metrics:
        told += f", and {metrics['n_longer']:,} twice as long"
    return told + (f", a sample of {available:,}" if asked < available else "")
