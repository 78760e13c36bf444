"""Verdicts as a table."""

import re
from dataclasses import replace

from numbench.audit.causes import MARGIN
from numbench.audit.wording import WHEN
from numbench.report.old_reader import OLD_READER, explain_old_reader
from numbench.report.results import OUT_OF_DATE, Workspace
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Figure, Name, PValue, Table, decimals_of
from numbench.runs.cell import Cell
from numbench.runs.claims import Verdict
from numbench.scoring.gradings import label_of
from numbench.scoring.gradings.numerals import WITHOUT_ENTITY
from numbench.scoring.paired import FEWEST_GROUPS, LEVEL_WITHIN

WHAT_LEVEL_IS = (
    f"Two rates are level if the 90% interval of their difference is within {LEVEL_WITHIN:g} "
    "points of 0."
)
_AUDITS = (
    "Leaning on numbers is judged as an audit judges it: one model, on the test texts that hold a "
    f"number, with a margin of {MARGIN:g} point. Its effect is the share of answers that the "
    "named rewrite changes, and is corrected for the five rewrites."
)
_ENTITY = (
    "Exact guesses leave out the 39 of the undecoded HTML entity &#39;, which other tables count."
)
_AUDIT_OUTCOMES = {"leans": "leans", "does_not_lean": "does not lean", "inconclusive": "undecided"}


def cells_of(workspace: Workspace, verdict: Verdict) -> list[Cell]:
    """Return the cell that a verdict is on, and then its reference if it has one."""
    return [workspace.cells[key] for key in verdict.cell_keys]


def with_marks(workspace: Workspace, verdict: Verdict) -> Verdict:
    """Mark a verdict that rests on a cell which is out of date, or that the old reader graded."""
    results, cells = workspace.results[verdict.setting.study], cells_of(workspace, verdict)
    marks = {
        "out_of_date": any(map(results.changes, cells)),
        "old_reader": any(map(results.is_by_old_reader, cells)),
    }
    return verdict.model_copy(update={mark: True for mark, holds in marks.items() if holds})


def place_of(workspace: Workspace, verdict: Verdict) -> Name:
    """Name the corpus or the task that a verdict is on."""
    cell = cells_of(workspace, verdict)[0]
    return workspace.results_of(cell).place_of(cell)


def difference_of(verdict: Verdict) -> Figure:
    """Return a verdict's effect, which is shown as the difference of its two figures as shown."""
    effect = Figure(verdict.effect, verdict.low, verdict.high, decimals_of(verdict.metric))
    return effect.between(verdict.value, verdict.reference_value)


def anchor_of(verdict: Verdict) -> str:
    """Return the id of a verdict's row on the page."""
    return re.sub(r"\W+", "-", f"verdict {verdict.id} {verdict.cell_keys[0]} {verdict.reference}")


def verdicts_table(
    workspace: Workspace, verdicts: list[Verdict], section: str = "", models: str = ""
) -> Table:
    """Make a row for each verdict: for one `section` of the page, or else for tables/.

    `models` is a sentence for the caption, on what was run.
    """
    rows: list[list[Entry]] = [
        [
            verdict.claim,
            place_of(workspace, verdict),
            difference_of(verdict),
            _AUDIT_OUTCOMES[verdict.audit] if verdict.audit else verdict.outcome,
            _comparison(workspace, verdict),
            Figure(verdict.value, decimals=decimals_of(verdict.metric)),
            Figure(verdict.reference_value, decimals=decimals_of(verdict.metric)),
            PValue(verdict.p_adjusted),
            verdict.verdict,
        ]
        for verdict in verdicts
    ]
    caption = [
        "The outcome says how the first of the two did. The effect is its figure minus the "
        "second's, with the paired 95% interval. A verdict needs p below 0.05 after Holm's "
        "correction for all the tests of the same two methods, and holds only for the model and "
        "the data that were run.",
        f"{WHAT_LEVEL_IS} Undecided does not mean equal.",
        _ENTITY if any(verdict.metric == WITHOUT_ENTITY for verdict in verdicts) else "",
        _AUDITS if any(verdict.audit for verdict in verdicts) else "",
        models,
    ]
    header = ["claim", "corpus", "effect", "outcome", "comparison", "first", "second"]
    header += ["corrected p", Name("verdict", "the claim is")]
    studies = {verdict.setting.study for verdict in verdicts}
    cells = [cell for cell in workspace.cells.values() if cell.study in studies]
    warning = warn_out_of_date(workspace, cells)
    warning += explain_old_reader(verdict.old_reader for verdict in verdicts)
    text = " ".join(filter(None, caption)) + warning
    if section:
        table = Table(f"verdicts_{section}", "Verdicts", text, header, rows, shown_in="page")
        return replace(table, anchors=list(map(anchor_of, verdicts)))
    return Table("claims", "Verdicts", text, header, rows, shown_in="files")


def marks_of(*verdicts: Verdict) -> str:
    """Return the words in brackets that follow verdicts of which any has a mark."""
    marks = {
        OUT_OF_DATE: any(verdict.out_of_date for verdict in verdicts),
        OLD_READER: any(verdict.old_reader for verdict in verdicts),
    }
    return "".join(f" ({mark})" for mark, holds in marks.items() if holds)


def _comparison(workspace: Workspace, verdict: Verdict) -> Name:
    """Say what a verdict compares: by keys for the files, and in words for the page."""
    results = workspace.results[verdict.setting.study]
    cells = cells_of(workspace, verdict)
    words = [results.cell_in_words(cell, " and ") for cell in cells]
    notes = f"; only {verdict.groups} passages" if verdict.groups < FEWEST_GROUPS else ""
    if verdict.audit and verdict.setting.n < results.setting_of(cells[0]).n:
        notes += f"; on a sample of {verdict.setting.n:,} texts"
    if len(verdict.rewrites) == 1:
        notes += "; no other rewrite was stored"
    notes += marks_of(verdict)
    if verdict.audit:
        key = f"answers changed: {verdict.model}, {verdict.reference}"
        told = f"{words[0]}, when {WHEN[verdict.reference]}"
    else:
        key = f"{verdict.metric}: {verdict.model} vs {verdict.reference}"
        told = f"{label_of(verdict.metric).words}: {words[0]} against {words[1]}"
    return Name(key + notes, told + notes)
