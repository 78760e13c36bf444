"""Lay out an audit's results as tables, for the terminal and for its page."""

from numbench.audit import wording
from numbench.audit.results import Audit, OldModelResult, results_by_cause
from numbench.report.table import Entry, Figure, Table


def audit_tables(audit: Audit) -> list[Table]:
    """Return an audit's tables, with the comparison first if there is one."""
    compared = [_against_table(audit, audit.against)] if audit.against else []
    return [*compared, _arms_table(audit), _aspects_table(audit)]


def _against_table(audit: Audit, old_model: OldModelResult) -> Table:
    """Tabulate each cause's effect on the old model and on the new one."""
    rows: list[list[Entry]] = []
    for cause, new in results_by_cause(audit).items():
        old = old_model["leaning"][cause]
        effects = Figure(old["effect"]), Figure(new["effect"])
        change = Figure(old["change"], old["change_low"], old["change_high"])
        change = change.between(new["effect"], old["effect"])
        rows.append([wording.CAUSE_NAMES[cause], *effects, change])
    header = ["of the numbers", "old", "new", "change"]
    return Table("against", "Against the old model", wording.AGAINST_CAPTION, header, rows)


def _arms_table(audit: Audit) -> Table:
    """Tabulate each arm's accuracy, and count the texts whose answer it changed."""
    is_labelled = audit.accuracy is not None
    header = ["arm", "what changes", "texts"]
    header += ["accuracy", "changed"] if is_labelled else ["changed"]
    rows = []
    for arm, found in audit.arms.items():
        row: list[Entry] = [arm, wording.ARMS[arm], Figure(found["n"], decimals=0)]
        if is_labelled:
            row.append(Figure(found["accuracy"], found["accuracy_low"], found["accuracy_high"]))
        rows.append([*row, Figure(found["n_changed"], decimals=0)])
    return Table("arms", "Each arm", wording.arms_caption(audit), header, rows)


def _aspects_table(audit: Audit) -> Table:
    """Tabulate the effect of each cause, on all texts and on each class."""
    is_labelled = audit.accuracy is not None
    header = ["texts", "of the numbers", "answers changed", ""]
    if is_labelled:
        header.append("accuracy lost")
    rows = []
    for title, causes in wording.titled_results(audit):
        for name, found in causes.items():
            effect = Figure(found["effect"], found["low"], found["high"])
            row: list[Entry] = [title, name, effect, wording.WHETHER_IT_MATTERS[found["verdict"]]]
            if is_labelled:
                low, high = found["accuracy_lost_low"], found["accuracy_lost_high"]
                row.append(Figure(found["accuracy_lost"], low, high))
            rows.append(row)
    return Table("aspects", "Which numbers matter", wording.aspects_caption(audit), header, rows)
