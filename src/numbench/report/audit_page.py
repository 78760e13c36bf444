"""Render an audit as one self-contained HTML page, for `numbench audit --report`."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from numbench.audit import wording
from numbench.audit.causes import EVERY_CAUSE
from numbench.audit.results import Audit, ChangedText, changed_by_arm, results_by_cause
from numbench.io.files import write_text
from numbench.report import figures
from numbench.report.audit_tables import audit_tables
from numbench.report.table import Plot
from numbench.report.templates import Picture, render_html

MOST_SHOWN = 200  # Changed texts of one arm.
_MOST_PANELS = 12
_PIECE = re.compile(r"\d+(?:[.,]\d+)*|<NUM>|[^\W\d]+|\s+|.", re.DOTALL)
_MOST_COMPARED = 2000  # Pieces of a text. Comparing them can take the square of their number.

Marked = list[tuple[str, bool]]  # Stretches of a text, and whether each was changed.


class _Group(NamedTuple):
    """The texts whose answer one rewrite changed."""

    heading: str
    counts: str
    has_labels: bool
    changes: list[tuple[ChangedText, Marked, Marked]]


def write_audit_page(audit: Audit, model: str, corpus: str, target: Path) -> None:
    """Write the page of an audit. `model` and `corpus` are the names in its title."""
    page = render_html(
        "audit.html",
        model=model,
        corpus=corpus,
        verdict=audit.verdict,
        sentences=[wording.verdict_sentence(audit), *wording.explanation(audit)],
        plot=_plot(audit) if audit.n_with_numbers else None,
        tables=audit_tables(audit) if audit.n_with_numbers else [],
        groups=list(_groups(audit)),
    )
    write_text(target, page)


def mark_changes(before: str, after: str) -> tuple[Marked, Marked]:
    """Mark the numbers and words in which two texts differ, as far as they are compared."""
    pieces = _PIECE.findall(before), _PIECE.findall(after)
    old, new = (side[:_MOST_COMPARED] for side in pieces)
    matcher = SequenceMatcher(str.isspace, old, new, autojunk=len(old) > 500)
    marked: tuple[Marked, Marked] = [], []
    for kind, *ends in matcher.get_opcodes():
        for side, stretches, (start, end) in zip(pieces, marked, (ends[:2], ends[2:]), strict=True):
            if end > start:
                stretches.append(("".join(side[start:end]), kind != "equal"))
    for side, stretches in zip(pieces, marked, strict=True):
        if rest := "".join(side[_MOST_COMPARED:]):
            stretches.append((rest, False))
    return marked


def _groups(audit: Audit) -> Iterator[_Group]:
    """Yield each arm's changed texts: the verdict's cause, other causes by effect, the rest."""
    found, changed = results_by_cause(audit), changed_by_arm(audit)
    causes = sorted(found, key=lambda cause: (cause != audit.cause, -(found[cause]["effect"] or 0)))
    deciding = [EVERY_CAUSE[cause].arm for cause in causes]
    for arm in dict.fromkeys([*deciding, *changed]):
        if shown := changed.get(arm, [])[:MOST_SHOWN]:
            yield _Group(
                wording.changes_heading(audit, arm, decides=arm in deciding),
                wording.changes_caption(audit, arm, len(shown)),
                shown[0]["label"] is not None,
                [(change, *mark_changes(change["text"], change["new_text"])) for change in shown],
            )


def _plot(audit: Audit) -> Picture:
    """Plot each cause's effect. Of many classes, only those that change most get a panel."""
    overall, *classes = wording.titled_results(audit)
    classes.sort(key=lambda named: -max(found["low"] or 0 for found in named[1].values()))
    panels = dict([overall, *classes][:_MOST_PANELS])
    figure = figures.effects(panels, "points of answers changed", audit.margin)
    caption = (
        "Lines are 95% intervals, and the dotted line is the margin. A filled mark is an effect "
        "that matters. In brackets: the texts that hold a number."
    )
    title = "The effect of each change to the numbers, by class"
    return Picture.of_plot(Plot("effects", title, caption, figure))
