"""Tell whether a cell is out of date, from its stored settings and today's, and say so.

Code is not compared. `make same-results` shows whether a change to it moves any result.
"""

from collections.abc import Iterable

from numbench.config.evaluated import DEFAULT_MAX_TOKENS, STORED_IF_SET
from numbench.config.training import Training
from numbench.io.provenance import StoredSettings
from numbench.report.results import Workspace
from numbench.runs.cell import Cell


def differing_settings(then: StoredSettings, now: StoredSettings) -> list[str]:
    """Return the keys whose values differ. A newer setting of training had its default then."""
    unset = dict.fromkeys(STORED_IF_SET)
    flat = unset | Training().model_dump() | then.get("training", {}) | then
    wanted = unset | now.get("training", {}) | now
    if (flat["precision"], wanted.get("precision")) == ("bfloat16", "auto"):
        del wanted["precision"]  # It is what `auto` gives on some machines.
    if (flat.get("max_tokens"), wanted.get("max_tokens")) == (2048, DEFAULT_MAX_TOKENS):
        del wanted["max_tokens"]  # It was the default then.
    return [
        key for key, value in wanted.items() if key != "training" and flat.get(key, value) != value
    ]


def list_out_of_date(workspace: Workspace, cells: Iterable[Cell]) -> str:
    """List the cells that are out of date, by their test set and by what has changed."""
    groups: dict[tuple[str, str], list[str]] = {}
    for cell in cells:
        results = workspace.results_of(cell)
        if changes := results.changes(cell):
            key = results.title(cell.corpus), ", ".join(changes)
            groups.setdefault(key, []).append(cell.name)
    return "; ".join(
        f"{', '.join(names)} on {title} (changed: {changes})"
        for (title, changes), names in groups.items()
    )


def warn_out_of_date(workspace: Workspace, cells: Iterable[Cell]) -> str:
    """Return the end of a caption over these cells, which is empty if they are all current."""
    listed = list_out_of_date(workspace, cells)
    return f" Out of date, and shown as they were run: {listed}." if listed else ""
