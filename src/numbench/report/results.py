"""A study's cells with what is stored of them, as the tables, the plots and the page read them.

The parameters say which cells there are. All else comes from what the runs stored, since
params.yaml can have been edited since.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import TypeVar

from numbench.config.base import Settings
from numbench.config.params import Params
from numbench.io.provenance import Provenance
from numbench.io.records import Metrics
from numbench.io.runs import read_runs
from numbench.report.old_reader import OLD_READER, is_by_old_reader
from numbench.report.table import Name, Terms
from numbench.runs.cell import Cell
from numbench.runs.claims import Judgement, Setting, Verdict
from numbench.runs.store import read_metrics, read_provenance
from numbench.scoring.metric import counts_of

OUT_OF_DATE = "out of date"

R = TypeVar("R", bound="Results")


class Workspace:
    """The parameters, and the results of every study by its name."""

    def __init__(self, params: Params, revision: str = "") -> None:
        """Start with no study. With a git `revision`, cells get the names that they had there."""
        self.params, self.revision = params, revision
        self.results: dict[str, Results] = {}

    @cached_property
    def cells(self) -> dict[str, Cell]:
        """Every cell by its key, in the order of the studies."""
        return {cell.key: cell for results in self.results.values() for cell in results.cells}

    def results_of(self, cell: Cell) -> "Results":
        return self.results[cell.study]

    def results_as(self, study: str, kind: type[R]) -> R:
        """Return a study's results, for code that needs what their class `kind` adds."""
        results = self.results[study]
        assert isinstance(results, kind)
        return results

    def verdict_on(self, study: str, judgement: Judgement) -> Verdict:
        """Turn what a test of a study's claim found into its record, with where that was."""
        return self.results_of(judgement.test.model).verdict_on(study, judgement)


class Results:
    """The cells of one study, and the words for them. A study overrides what it needs to."""

    def __init__(self, study: str, workspace: Workspace) -> None:
        self.study, self.workspace, self.params = study, workspace, workspace.params
        self.section: Settings | None = getattr(workspace.params, study, None)  # Of params.yaml.
        self._changes: dict[Cell, list[str]] = {}

    def list_cells(self) -> Iterable[Cell]:
        """Make the cells that the parameters ask for, in the order of the tables' rows."""
        return ()

    def find_changes(self, cell: Cell) -> Iterable[str]:
        """Name the settings, such as `epochs`, that differ from those that a cell was run with."""
        return ()

    def is_by_old_reader(self, cell: Cell) -> bool:
        """Say whether a cell's written replies were graded by the reader before version 0.4."""
        return is_by_old_reader(self.provenance(cell))

    def cell_in_words(self, cell: Cell, joint: str = ", ") -> str:
        """Say what a cell is, such as `cross-entropy, median answer`, with `joint` in between."""
        return cell.name

    def title(self, corpus: str) -> str:
        """Return the short name of a test set."""
        return corpus

    def place_of(self, cell: Cell) -> Name:
        """Name a cell's test set for a table."""
        return Name(cell.corpus, cell.corpus)

    def subjects(self) -> list[str]:
        """Name what the study tests on, for the title of the page."""
        return list(dict.fromkeys(cell.corpus for cell in self.cells))

    def terms_of(self, cell: Cell) -> Terms:
        """Explain the parts of a cell's name that numbench chose."""
        return {}

    def terms(self) -> Terms:
        """Explain the study's other short names, such as those of its corpora."""
        return {}

    def setting_of(self, cell: Cell) -> Setting:
        """Describe where a cell was tested, for a verdict on it."""
        size = counts_of(read_runs(cell.files[:1])[0])["n"]
        return Setting(study=cell.study, corpus=cell.corpus, n=size, seeds=len(cell.seeds))

    def verdict_on(self, study: str, judgement: Judgement) -> Verdict:
        """Make the record of a test of one of these cells, for the `study` that claims it."""
        return judgement.as_verdict(study, self.setting_of(judgement.test.model))

    @cached_property
    def cells(self) -> list[Cell]:
        return list(self.list_cells())

    def metrics(self, cell: Cell) -> Metrics:
        """Read a cell's metrics, which are empty if it has not been scored."""
        return read_metrics(cell.key)

    def provenance(self, cell: Cell) -> Provenance:
        """Read what made a cell, at its first seed. It is empty if the cell has not been run."""
        return next(iter(read_provenance(cell).values()), Provenance())

    def changes(self, cell: Cell) -> list[str]:
        """Return what has changed since a cell was run. With anything in it, it is out of date."""
        if cell not in self._changes:
            self._changes[cell] = list(dict.fromkeys(self.find_changes(cell)))
        return self._changes[cell]

    def staleness_mark(self, cell: Cell) -> str:
        """Return the words that follow a cell which is out of date."""
        return f" ({OUT_OF_DATE})" if self.changes(cell) else ""

    def reader_mark(self, cell: Cell) -> str:
        """Return the words that follow a cell whose replies the old reader graded."""
        return f" ({OLD_READER})" if self.is_by_old_reader(cell) else ""

    def cell_name(self, cell: Cell) -> Name:
        """Name a cell for a table, with its marks: by its key in files, and in words on a page."""
        marks = self.marks_of(cell)
        return Name(cell.name + marks, self.cell_in_words(cell) + marks, cell.key)

    def marks_of(self, cell: Cell) -> str:
        """Return all the words in brackets that follow a cell's name."""
        return self.staleness_mark(cell) + self.reader_mark(cell)
