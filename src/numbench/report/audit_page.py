"""`audit --report`: one HTML page that needs nothing else."""

import base64
import tempfile
from pathlib import Path

from numbench.io.files import write_text
from numbench.io.records import Record
from numbench.report import audit as words
from numbench.report import figures
from numbench.report.templates import render_html

MOST_SHOWN = 200  # Changed texts of one arm.
_MOST_PANELS = 12


def write_audit_page(audit: Record, model: str, corpus: str, target: Path) -> None:
    page = render_html(
        "audit.html",
        model=model,
        corpus=corpus,
        verdict=audit["verdict"],
        sentences=[
            words.verdict_sentence(audit),
            words.aspects_sentence(audit),
            *words.notes(audit),
        ],
        plot=_plot(audit) if audit["n_with_numbers"] else None,
        tables=words.tables(audit) if audit["n_with_numbers"] else [],
        changed=words.changed_by_arm(audit),
        arms=words.ARMS,
        counts={arm: found["n_changed"] for arm, found in audit["arms"].items()},
        most_shown=MOST_SHOWN,
    )
    write_text(target, page)


def _plot(audit: Record) -> str:
    """Draw the findings as a PNG in base64. Of many classes, it has those that change most."""
    overall, *classes = words.findings_by_class(audit)
    classes.sort(key=lambda named: -max(found["low"] for found in named[1].values()))
    panels = dict([overall, *classes][:_MOST_PANELS])
    with tempfile.TemporaryDirectory() as scratch:
        figure = figures.effects(panels, "points of answers changed", audit["margin"])
        figures.save(figure, file := Path(scratch, "plot.png"))
        return base64.b64encode(file.read_bytes()).decode()
