"""The notes below the decoder study's tables, which say how each task was trained and tested."""

from collections.abc import Iterator

from numbench.io.records import Metrics
from numbench.report.results import OUT_OF_DATE
from numbench.runs.cell import Cell
from numbench.runs.store import read_corpus_record
from numbench.studies.decoders.learning import trials_made
from numbench.studies.decoders.results import DecoderResults


def notes_on(results: DecoderResults, cells: list[Cell]) -> Iterator[str]:
    """Describe a test set by one of its cells, a current one if there is any, and name the rest."""
    scored = [cell for cell in cells if results.metrics(cell)]
    if scored:
        first = min(scored, key=lambda x: (bool(results.changes(x)), results.is_approximate(x)))
        yield _describe(results, first, scored)
    for cell in filter(results.changes, scored):
        yield f"{cell.key} is {OUT_OF_DATE} (changed: {', '.join(results.changes(cell))})."


def _describe(results: DecoderResults, cell: Cell, cells: list[Cell]) -> str:
    """Say in a sentence what a cell was trained on, and tested on."""
    record, metrics = results.provenance(cell), results.metrics(cell)
    test = results.test_record(cell)
    assert test, "A task is prepared before any of its cells is run."
    model, material = record["settings"]["model"], record["settings"]["material"]
    examples = f"{record['examples_seen']:,} examples of {', '.join(material['train'])}"
    if material["digits"]:
        examples += f" of up to {material['digits']} digits"
    if distinct := read_corpus_record(results.study, cell.trained_on).get("distinct_examples"):
        examples += f", {distinct:,} of them distinct"
    steps = f"{record['steps']:,} steps in {record['precision']}"
    for other in cells:
        if (precision := results.provenance(other)["precision"]) != record["precision"]:
            steps += f", or {precision} for {results.cell_in_words(other)}"
    parts = [
        record["model"] + (", with LoRA" if model["lora"] is not None else ""),
        examples,
        "filled up with zeros" if material["padded"] else "",
        steps,
        _count_trials({trials_made(results.provenance(each)) for each in cells}),
        "one seed" if metrics["seeds"] == 1 else f"the mean of {metrics['seeds']} seeds",
        _count_test_items(metrics, test["n_available"]),
        "guessing scores 50" if material["train"] == ["drills/compare"] else "",
        test["note"],
    ]
    return f"{results.place_of(cell).words}: {'; '.join(filter(None, parts))}."


def _count_trials(counts: set[int]) -> str:
    if counts == {1}:
        return ""
    count = " or ".join(map(str, sorted(counts)))
    return f"every method is the best of {count} trials on validation"


def _count_test_items(metrics: Metrics, available: int) -> str:
    asked = metrics["n_asked" if "n_asked" in metrics else "n"]
    told = f"{metrics['n']:,} test items"
    if metrics["n"] < asked:
        told += " of the trained lengths"
    if "n_longer" in metrics:
        told += f", and {metrics['n_longer']:,} twice as long"
    return told + (f", a sample of {available:,}" if asked < available else "")
