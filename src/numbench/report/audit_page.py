"""`audit --report`: one HTML page that needs nothing else."""

import re
import tempfile
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from numbench.config.claims import CAUSES, ORDER_ALONE
from numbench.io.files import write_text
from numbench.io.records import Record
from numbench.report import audit as words
from numbench.report import figures
from numbench.report.templates import Picture, render_html
from numbench.scoring.leaning import FOLLOWING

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
    changes: list[tuple[Record, Marked, Marked]]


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


def _groups(audit: Record) -> Iterator[_Group]:
    """The verdict's cause first, then the other causes by their effects, and then the controls."""
    found, changed = words.findings(audit), words.changed_by_arm(audit)
    causes = sorted(found, key=lambda x: (x != audit["cause"], -(found[x]["effect"] or 0)))
    deciding = [(CAUSES | ORDER_ALONE)[cause][0] for cause in causes]
    for arm in filter(changed.__contains__, dict.fromkeys([*deciding, *changed])):
        measured, shown = audit["arms"][arm], changed[arm][:MOST_SHOWN]
        told = words.ARMS[arm].removeprefix("nothing: ")
        role = "" if arm in deciding else ", which does not decide the verdict by itself"
        role = ", where the answer should change" if arm in FOLLOWING else role
        counts = (
            f"The percentage is of all the answers to {measured['n']:,} texts, over every try of "
            "this rewrite. Below, a distinct text stands once if any try changed its answer: "
            f"{measured['n_changed']:,} in all."
        )
        if len(shown) < measured["n_changed"]:
            counts += f" The first {len(shown)} are shown, and --json has more."
        yield _Group(
            f"When {told} ({arm}{role}): {measured['flipped']:.1f}% of answers change",
            counts,
            shown[0]["label"] is not None,
            [(change, *mark_changes(change["text"], change["new_text"])) for change in shown],
        )


def _plot(audit: Record) -> Picture:
    """Draw the findings. Of many classes, it has those that change most."""
    overall, *classes = words.findings_by_class(audit)
    classes.sort(key=lambda named: -max(found["low"] for found in named[1].values()))
    panels = dict([overall, *classes][:_MOST_PANELS])
    figure = figures.effects(panels, "points of answers changed", audit["margin"])
    caption = (
        "Lines are 95% intervals, and the dotted line is the margin. A filled mark is an effect "
        "that matters. In brackets: the texts that hold a number."
    )
    with tempfile.TemporaryDirectory() as scratch:
        png, pdf = (Path(scratch, f"effects.{kind}") for kind in ("png", "pdf"))
        for file in (png, pdf):
            figures.save(figure, file)
        return Picture.of("The effect of each change to the numbers, by class", caption, png, pdf)
