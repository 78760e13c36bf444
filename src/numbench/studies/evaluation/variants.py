"""What each model loses on word problems when only their numbers change."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.io.records import Metrics
from numbench.io.runs import read_runs
from numbench.report.findings import Finding
from numbench.report.table import Entry, Figure, Table, figure_of, table_anchor
from numbench.report.verdicts import WHAT_LEVEL_IS
from numbench.report.words import task_in_words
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
    is_sample: bool = False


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
    for problems, model, original, variants, _ in _read_losses(results):
        shown |= {*variants}
        for variant, metrics in variants.items():
            before, loss = metrics["exact_original"], _loss_of(metrics)
            scores = loss, metrics["verdict"], Figure(before), Figure(before - metrics["loss"])
            rows.append([model, f"{problems}/{variant}", *scores, f"{metrics['n_paired']:,}"])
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
    header = ["model", "variant", "points lost", "verdict", "original", "changed", "pairs"]
    return Table("variants", "The same problems with changed numbers", caption, header, rows, notes)


def variants_findings(results: EvaluationResults) -> Iterator[Finding]:
    """Say for each set of problems what its best model loses in its worst variant."""
    by_problems: dict[str, list[_Losses]] = {}
    for losses in _read_losses(results):
        by_problems.setdefault(losses.problems, []).append(losses)
    if skills := [name for name in by_problems if name.startswith("skills/")]:
        by_problems["the generated skills"] = [x for name in skills for x in by_problems.pop(name)]
    for problems, every in by_problems.items():
        best = max(every, key=lambda losses: losses.original["exact"]).model
        own = [(x, variant) for x in every if x.model == best for variant in x.variants]
        shown = [(x, variant) for x, variant in own if x.variants[variant]["verdict"] == "worse"]
        losses, variant = max(shown or own, key=lambda pair: pair[0].variants[pair[1]]["loss"])
        metrics, where = losses.variants[variant], f"with {_WITH[variant]}"
        if losses.problems != problems:
            where += f" in {losses.problems}"
        if metrics["verdict"] == "worse":
            told = f"loses most {where}: {_loss_of(metrics).shown} points"
        else:
            told = "is not shown to lose anything"
        has_rivals = any(x.model != best for x in every)
        subject = f"The best model, {best}," if has_rivals else best
        yield Finding(
            f"How much is lost on {task_in_words(problems)} when only the numbers change?",
            f"{subject} {told}{'; on a sample' if losses.is_sample else ''}.",
            table_anchor("variants"),
        )


def _loss_of(metrics: Metrics) -> Figure:
    before = metrics["exact_original"]
    loss = Figure(metrics["loss"], metrics["loss_low"], metrics["loss_high"])
    return loss.between(before, before - metrics["loss"])


def _read_losses(results: EvaluationResults) -> Iterator[_Losses]:
    for original, cells in results.with_variants():
        variants = {
            cell.task.removeprefix(f"{original.task}/"): metrics
            for cell in cells
            if "loss" in (metrics := results.metrics(cell))
        }
        if variants:
            model = results.model_in_words(original, cells)
            is_sample = results.is_sample(original)
            yield _Losses(original.task, model, results.metrics(original), variants, is_sample)


def _explain_marks(results: EvaluationResults) -> str:
    cells = [x for original, variants in results.with_variants() for x in (original, *variants)]
    return results.name_samples(cells) + results.explain_marks(cells)
