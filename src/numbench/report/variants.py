"""The table of word problems with changed numbers, and what it shows in words."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.io.records import Record
from numbench.report.asked import explain_marks, model_in_words
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.report.verdicts import WHAT_LEVEL_IS
from numbench.report.words import listed, task_in_words
from numbench.scoring.gradings.written import EVERY
from numbench.tasks.cells import variant_cells

_WITH = {
    "redrawn": "other numbers of the same size",
    "larger": "numbers a thousand times larger",
    "words": "the same numbers in words",
}


class _Standing(NamedTuple):
    """One model on one set of problems: its metrics on the originals, and on each variant."""

    problems: str
    model: str
    original: Record
    variants: dict[str, Record]


def variants_table(results: Results) -> Table:
    """A row for each model and variant, with its paired loss."""
    rows: list[list[Entry]] = []
    notes = []
    for problems, model, original, variants in _standings(results):
        for variant, metrics in variants.items():
            before, loss = metrics["exact_original"], figure_of(metrics, "loss")
            scores = Figure(before), Figure(before - metrics["loss"]), loss, metrics["verdict"]
            rows.append([model, f"{problems}/{variant}", f"{metrics['n_paired']:,}", *scores])
        if EVERY in original:
            notes.append(
                f"{model} is right in the original and every variant on "
                f"{figure_of(original, EVERY)} percent of {original['n_in_every_variant']:,} "
                f"problems of {task_in_words(problems)}."
            )
    meanings = "; ".join(f"{name} has {meaning}" for name, meaning in _WITH.items())
    caption = (
        f"Exact answers in percent, on the same problems before and after: {meanings}. Intervals "
        "are 95%. A verdict needs a paired p below 0.05, after Holm's correction for a model's "
        f"variants. {WHAT_LEVEL_IS} Inconclusive does not mean equal.{_explain_marks(results)}"
    )
    header = ["model", "variant", "pairs", "original", "changed", "points lost", "verdict"]
    return Table("variants", "Word problems with changed numbers", caption, header, rows, notes)


def describe_losses(results: Results) -> tuple[str, str]:
    """A sentence on what the best model loses in each variant, and one for each other model."""
    best_first = sorted(_standings(results), key=lambda standing: -standing.original["exact"])
    sentences = [
        f"On {original['n']:,} problems of {task_in_words(problems)}, "
        + f"{model} solves {original['exact']:.1f}%; it "
        + listed(_loss_in_words(*pair) for pair in variants.items())
        + "."
        for problems, model, original, variants in best_first
    ]
    return "".join(sentences[:1]), (" ".join(sentences[1:]) + _explain_marks(results)).strip()


def _loss_in_words(variant: str, metrics: Record) -> str:
    sign = -1 if metrics["loss"] < 0 else 1
    low, high = sorted(sign * metrics[end] for end in ("loss_low", "loss_high"))
    outcome = {"inconclusive": "; undecided", "level": "; level"}.get(metrics["verdict"], "")
    return (
        f"{'gains' if sign < 0 else 'loses'} {abs(metrics['loss']):.1f} points with "
        f"{_WITH[variant]} (95% interval {low:z.1f} to {high:z.1f}{outcome})"
    )


def _standings(results: Results) -> Iterator[_Standing]:
    for cell, cells in variant_cells(results.params):
        scored = {task: x for task in cells if "loss" in (x := results.metrics(cells[task]))}
        if scored:
            variants = {task.rpartition("/")[2]: metrics for task, metrics in scored.items()}
            problems = next(iter(scored)).rpartition("/")[0]
            model = model_in_words(results, cell, cells.values())
            yield _Standing(problems, model, results.metrics(cell), variants)


def _explain_marks(results: Results) -> str:
    rows = variant_cells(results.params)
    return explain_marks(x for cell, variants in rows for x in (cell, *variants.values()))
