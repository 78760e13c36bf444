"""Verdicts as a table, and in sentences."""

from collections import Counter

from numbench.audit.causes import MARGIN
from numbench.audit.wording import WHEN
from numbench.report.old_reader import OLD_READER, explain_old_reader
from numbench.report.results import OUT_OF_DATE, Workspace
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Figure, Name, PValue, Table, decimals_of
from numbench.report.words import listed
from numbench.runs.cell import Cell
from numbench.runs.claims import Verdict
from numbench.scoring.gradings import label_of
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
_AUDIT_OUTCOMES = {"leans": "leans", "does_not_lean": "does not lean", "inconclusive": "undecided"}
_NOT_IN_POINTS = ("mdae", "mdape", "lmae", "lmae_large", "log_error", "log_error_size")
_MOST_NAMED = 6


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
    return Figure(verdict.effect, verdict.low, verdict.high, decimals_of(verdict.metric))


def in_brackets(verdict: Verdict) -> str:
    """Give a verdict's difference with its interval, as it ends a sentence."""
    difference = difference_of(verdict)
    notes = [f"a difference of {difference.show(difference.value)}{_unit_of(verdict)}"]
    if ends := difference.interval:
        notes.append(f"95% interval {' to '.join(ends)}")
    excludes_zero = (verdict.low or 0) * (verdict.high or 0) > 0
    if verdict.answer == "inconclusive" and excludes_zero:
        notes.append("not enough for a verdict")
    return f"({'; '.join([*notes, *_marks_of(verdict)])})"


def tally(workspace: Workspace, verdicts: list[Verdict], yes: str = "yes", no: str = "no") -> str:
    """Say where the answer is which, and by how much. Many tests are only counted."""
    places = [place_of(workspace, verdict).words for verdict in verdicts]
    is_named = len({*places}) == len(places) <= _MOST_NAMED
    counts, parts = Counter(verdict.answer for verdict in verdicts), []
    words = {"supported": yes, "contradicted": no, "level": "level", "inconclusive": "undecided"}
    for answer, word in words.items():
        if counts[answer] and is_named:
            where = (
                place + _by_how_much(verdict)
                for place, verdict in zip(places, verdicts, strict=True)
                if verdict.answer == answer
            )
            parts.append(f"{word} on {listed(where)}")
        elif counts[answer]:
            of_all = "all" if counts[answer] == len(verdicts) else f"{counts[answer]} of"
            parts.append(f"{word} in {of_all} {len(verdicts)} tests")
    return "; ".join(parts)


def count_old_reader(workspace: Workspace, verdicts: list[Verdict]) -> str:
    """Say on how many of an answer's tasks the old reader graded. With none, say nothing."""
    places = {place_of(workspace, verdict) for verdict in verdicts}
    old = {place_of(workspace, verdict) for verdict in verdicts if verdict.old_reader}
    if not old:
        return ""
    return f"; {OLD_READER}" + (f" on {len(old)} of {len(places)} tasks" if old < places else "")


def as_sentence(workspace: Workspace, text: str, verdicts: list[Verdict]) -> str:
    """Give an answer a capital, and end it with the seeds that it rests on."""
    seeds = sorted({verdict.setting.seeds for verdict in verdicts})
    runs = "at one seed" if seeds == [1] else f"over {' or '.join(map(str, seeds))} seeds"
    if 1 in seeds and not all(_is_of_one_model(workspace, verdict) for verdict in verdicts):
        subject = ", which" if seeds == [1] else ", and one seed"
        runs += f"{subject} compares two models and not two methods"
    return f"{text[0].upper()}{text[1:]}; {runs}."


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
            _comparison(workspace, verdict),
            _AUDIT_OUTCOMES[verdict.audit] if verdict.audit else verdict.outcome,
            difference_of(verdict),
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
        _AUDITS if any(verdict.audit for verdict in verdicts) else "",
        models,
    ]
    header = ["claim", "corpus", "comparison", "outcome", "effect", "corrected p"]
    header.append(Name("verdict", "the claim is"))
    studies = {verdict.setting.study for verdict in verdicts}
    cells = [cell for cell in workspace.cells.values() if cell.study in studies]
    warning = warn_out_of_date(workspace, cells)
    warning += explain_old_reader(verdict.old_reader for verdict in verdicts)
    text = " ".join(filter(None, caption)) + warning
    if section:
        return Table(f"verdicts_{section}", "Verdicts", text, header, rows, shown_in="page")
    return Table("claims", "Verdicts", text, header, rows, shown_in="files")


def _is_of_one_model(workspace: Workspace, verdict: Verdict) -> bool:
    """Say whether a verdict is on one model's answers to two kinds of text."""
    return len({cell.output for cell in cells_of(workspace, verdict)}) == 1


def _unit_of(verdict: Verdict) -> str:
    return "" if verdict.metric in _NOT_IN_POINTS else " points"


def _marks_of(verdict: Verdict) -> list[str]:
    marks = {OUT_OF_DATE: verdict.out_of_date, OLD_READER: verdict.old_reader}
    return [mark for mark, holds in marks.items() if holds]


def _by_how_much(verdict: Verdict) -> str:
    if verdict.verdict == "inconclusive" or verdict.effect is None or verdict.audit:
        return ""
    unit = " in median error" if verdict.metric == "mdae" else _unit_of(verdict)
    return f" by {difference_of(verdict).show(abs(verdict.effect))}{unit}"


def _comparison(workspace: Workspace, verdict: Verdict) -> Name:
    """Say what a verdict compares: by keys for the files, and in words for the page."""
    results = workspace.results[verdict.setting.study]
    words = [results.cell_in_words(cell, " and ") for cell in cells_of(workspace, verdict)]
    notes = f"; only {verdict.groups} passages" if verdict.groups < FEWEST_GROUPS else ""
    if len(verdict.rewrites) == 1:
        notes += "; no other rewrite was stored"
    notes += "".join(f" ({mark})" for mark in _marks_of(verdict))
    if verdict.audit:
        key = f"answers changed: {verdict.model}, {verdict.reference}"
        told = f"{words[0]}, when {WHEN[verdict.reference]}"
    else:
        key = f"{verdict.metric}: {verdict.model} vs {verdict.reference}"
        told = f"{label_of(verdict.metric).words}: {words[0]} against {words[1]}"
    return Name(key + notes, told + notes)
