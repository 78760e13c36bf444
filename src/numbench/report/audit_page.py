"""Render an audit as one self-contained HTML page, for `numbench audit --report`."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from numbench.audit import wording
from numbench.audit.causes import EVERY_CAUSE
from numbench.audit.results import MOST_TRACED, Audit, ChangedText, changed_by_arm, results_by_cause
from numbench.io.files import write_text
from numbench.report import figures
from numbench.report.audit_tables import audit_tables
from numbench.report.table import Plot
from numbench.report.templates import Picture, render_html

_MOST_PANELS = 12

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


def _marked(text: str, edits: list[tuple[int, int]]) -> Marked:
    """Cut a text at its edits. A deletion leaves nothing to mark."""
    ends = [0, *(end for edit in edits for end in edit), len(text)]
    stretches = (text[start:end] for start, end in pairwise(ends))
    return [(stretch, at % 2 == 1) for at, stretch in enumerate(stretches) if stretch]


def _groups(audit: Audit) -> Iterator[_Group]:
    """Yield each arm's changed texts: the verdict's cause, other causes by effect, the rest."""
    found, changed = results_by_cause(audit), changed_by_arm(audit)
    causes = sorted(found, key=lambda cause: (cause != audit.cause, -(found[cause]["effect"] or 0)))
    deciding = {EVERY_CAUSE[cause].arm: found[cause] for cause in causes}
    for arm in dict.fromkeys([*deciding, *changed]):
        if shown := changed.get(arm, [])[:MOST_TRACED]:
            yield _Group(
                wording.changes_heading(arm, deciding.get(arm)),
                wording.changes_caption(audit, arm, deciding.get(arm), len(shown)),
                shown[0]["label"] is not None,
                [
                    (x, _marked(x["text"], x["edits"]), _marked(x["new_text"], x["new_edits"]))
                    for x in shown
                ],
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
