"""What each model loses on word problems when only their numbers change."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.io.records import Metrics
from numbench.io.runs import read_runs
from numbench.report.findings import Finding
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.report.verdicts import WHAT_LEVEL_IS
from numbench.report.words import listed, task_in_words
from numbench.scoring.gradings.written import EVERY
from numbench.scoring.variants import against_original
from numbench.studies.evaluation.results import EvaluationResults

PROBLEMS = "problems"
_WITH = {
    "redrawn": "other numbers of the same size",
    "larger": "numbers a thousand times larger",
    "words": "the same numbers in words",
    "rescaled": "millions for thousands, or the reverse",
    "separators": "thousands separators",
}


class _Losses(NamedTuple):
    """One model on one set of problems: its metrics on the originals, and on each variant."""

    problems: str
    model: str
    original: Metrics
    variants: dict[str, Metrics]


def score_variants(results: EvaluationResults) -> dict[str, Metrics]:
    """Pair each model's variants with the originals, and give further metrics by a cell's key."""
    losses: dict[str, Metrics] = {}
    for original, variants in results.with_variants():
        runs = {cell.key: read_runs(cell.files)[0] for cell in variants if cell.has_been_run}
        if runs and original.has_been_run:
            losses |= against_original(original.key, read_runs(original.files)[0], runs)
    return losses


def variants_table(results: EvaluationResults) -> Table:
    """Make a row for each model and variant, with its paired loss."""
    rows: list[list[Entry]] = []
    notes, shown = [], set[str]()
    for problems, model, original, variants in _read_losses(results):
        shown |= {*variants}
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
    meanings = "; ".join(
        f"{name} has {meaning}" for name, meaning in _WITH.items() if name in shown
    )
    caption = (
        f"Exact answers in percent, on the same problems before and after: {meanings}. Intervals "
        "are 95%. A verdict needs a paired p below 0.05, after Holm's correction for a model's "
        f"variants. {WHAT_LEVEL_IS} Inconclusive does not mean equal.{_explain_marks(results)}"
    )
    header = ["model", "variant", "pairs", "original", "changed", "points lost", "verdict"]
    return Table("variants", "Word problems with changed numbers", caption, header, rows, notes)


def variants_finding(results: EvaluationResults) -> Iterator[Finding]:
    """Say what the best model loses in each variant, and in the details what the others do."""
    best_first = sorted(_read_losses(results), key=lambda losses: -losses.original["exact"])
    sentences = [
        f"On {original['n']:,} problems of {task_in_words(problems)}, "
        f"{model} solves {original['exact']:.1f}%; it "
        f"{listed(_loss_in_words(*pair) for pair in variants.items())}."
        for problems, model, original, variants in best_first
    ]
    if sentences:
        question = "How much is lost when only a problem's numbers change?"
        details = " ".join(sentences[1:]) + _explain_marks(results)
        yield Finding(PROBLEMS, question, sentences[0], details.strip())


def _loss_in_words(variant: str, metrics: Metrics) -> str:
    sign = -1 if metrics["loss"] < 0 else 1
    low, high = sorted(sign * metrics[end] for end in ("loss_low", "loss_high"))
    outcome = {"inconclusive": "; undecided", "level": "; level"}.get(metrics["verdict"], "")
    return (
        f"{'gains' if sign < 0 else 'loses'} {abs(metrics['loss']):.1f} points with "
        f"{_WITH[variant]} (95% interval {low:z.1f} to {high:z.1f}{outcome})"
    )


def _read_losses(results: EvaluationResults) -> Iterator[_Losses]:
    for original, cells in results.with_variants():
        variants = {
            cell.task.removeprefix(f"{original.task}/"): metrics
            for cell in cells
            if "loss" in (metrics := results.metrics(cell))
        }
        if variants:
            model = results.model_in_words(original, cells)
            yield _Losses(original.task, model, results.metrics(original), variants)


def _explain_marks(results: EvaluationResults) -> str:
    pairs = results.with_variants()
    return results.explain_marks(x for original, cells in pairs for x in (original, *cells))
