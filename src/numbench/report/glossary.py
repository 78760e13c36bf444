"""What the short names in the report mean. Each is explained beside every table that has it."""

import re
from collections.abc import Iterable

from numbench.report.results import Workspace
from numbench.report.table import Table, Terms
from numbench.runs.cell import Role
from numbench.scoring.gradings import METRIC_LABELS


class Glossary:
    """Finds the terms of a text or a table, among those of the metrics and of every study."""

    def __init__(self, workspace: Workspace) -> None:
        terms = {
            name: label.meaning
            for key, label in METRIC_LABELS.items()
            for name in (key, label.heading)
            if name and label.meaning
        }
        for results in workspace.results.values():
            terms |= results.terms()
        self._in_prose = {name: {name: meaning} for name, meaning in terms.items()}
        self._of_cells: dict[str, Terms] = {}
        for cell in workspace.cells.values():
            if found := workspace.results_of(cell).terms_of(cell):
                self._of_cells[cell.name] = found
                if cell.role is not Role.BASELINE:  # In prose, `median` is an ordinary word.
                    self._in_prose[cell.name] = found

    def for_text(self, text: str) -> Terms:
        # Capitals that are joined by a hyphen are one name: TAT-QA does not hold the term QA.
        return _look_up(re.findall(r"[A-Z]+(?:-[A-Z]+)+\b|[\w@]+", text), self._in_prose)

    def for_table(self, table: Table) -> Terms:
        entries = [entry for row in table.rows for entry in row if isinstance(entry, str)]
        terms = {
            heading: table.terms[heading] for heading in table.header if heading in table.terms
        }
        terms |= self.for_text(" ".join([table.title, table.caption, *table.header, *entries]))
        terms |= _look_up((entry.partition(" (")[0] for entry in entries), self._of_cells)
        return terms | self.for_text(" ".join(table.notes))


def with_key(words: str, key: str) -> str:
    """Write a term in words, followed by its key if that is another."""
    return words if words.lower() == key else f"{words} ({key})"


def _look_up(names: Iterable[str], known: dict[str, Terms]) -> Terms:
    return {term: meaning for name in names for term, meaning in known.get(name, {}).items()}
