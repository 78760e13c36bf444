"""A workspace's results, as the tables, the plots and the page read them."""

from numbench.config.cells import Cell, cells_by_corpus
from numbench.config.params import STUDIES, Params
from numbench.io import paths
from numbench.io.records import Record, read_corpus_record, read_provenance, read_record
from numbench.report.old_reader import OLD_READER, is_by_old_reader
from numbench.report.staleness import changes_since_run

OUT_OF_DATE = "out of date"
_TITLES = {"enron": "Enron"} | {name: name.upper() for name in "wp sp ft at sms drop".split()}


class Results:
    """The parameters say which cells there are. All else comes from what the runs stored."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self._cells = cells_by_corpus(params)
        self._changes = {
            cell: changes_since_run(params, cell, metrics)
            for cell in self.cells_in(*STUDIES)
            if (metrics := self.metrics(cell))
        }

    def corpora(self, study: str) -> list[str]:
        """The names of a study's corpora, with its transfers."""
        return self.params.corpora_of(study)

    def cells(self, study: str, corpus: str, is_written: bool = False) -> list[Cell]:
        """The cells of one corpus, in the order of the tables' rows. Written guesses are apart."""
        cells = self._cells.get((study, corpus), [])
        return [cell for cell in cells if cell.is_written == is_written]

    def rows(self, study: str, corpus: str, is_written: bool = False) -> list[Cell]:
        """The cells that stand together in a table or a plot.

        Where every model answered a part of the test set, the baselines' scores on the whole would
        mislead. The leaderboard has them on the models' part.
        """
        cells = self.cells(study, corpus, is_written)
        models = [cell for cell in cells if not cell.is_baseline]
        is_all_parts = any(map(self.part_mark, models)) and all(x.is_scored_alone for x in models)
        return models if is_all_parts else cells

    def cells_in(self, *studies: str) -> list[Cell]:
        """The cells of every corpus of these studies."""
        return [cell for cells in self._cells.values() for cell in cells if cell.study in studies]

    def metrics(self, cell: Cell) -> Record:
        """A cell's metrics, which are empty if it has not been run."""
        return read_record(paths.METRICS / f"{cell.key}.json")

    def record(self, cell: Cell) -> Record:
        """What made a cell, at its first seed. It is empty if the cell has not been run."""
        return next(iter(read_provenance(cell.folder).values()), {}) if self.metrics(cell) else {}

    def changes(self, cell: Cell) -> list[str]:
        """What has changed since a cell was run. With anything in it, the cell is out of date."""
        return self._changes.get(cell, [])

    def staleness_mark(self, cell: Cell) -> str:
        """What follows the name or the figure of a cell that is out of date."""
        return f" ({OUT_OF_DATE})" if self.changes(cell) else ""

    def reader_mark(self, cell: Cell) -> str:
        """What follows the name of a cell whose written guesses the old reader graded."""
        is_old = cell.is_evaluated and is_by_old_reader(self.record(cell))
        return f" ({OLD_READER})" if is_old else ""

    def part_mark(self, cell: Cell) -> str:
        """What follows a cell that was scored on a part of the test set."""
        if not cell.is_scored_alone or not (metrics := self.metrics(cell)):
            return ""
        whole = self.record(cell)["tested_on"]["examples"]["test"]
        return f" (on {metrics['n']:,} of {whole:,})" if metrics["n"] < whole else ""

    def is_the_papers(self, corpus: str) -> bool:
        """Whether the papers print figures for it. A user's file can have such a name too."""
        if transfer := self.params.masking.transfers.get(corpus):
            return self.is_the_papers(transfer.source) and self.is_the_papers(transfer.target)
        return corpus in _TITLES and corpus in self.params.corpora

    def title(self, corpus: str) -> str:
        """A corpus's name as the papers write it."""
        if transfer := self.params.masking.transfers.get(corpus):
            return f"{self.title(transfer.source)} to {self.title(transfer.target)}"
        if corpus in self.params.prediction.probes:
            return "NumerSense"
        return _TITLES[corpus] if self.is_the_papers(corpus) else corpus

    def marked_title(self, study: str, corpus: str, title: str = "") -> str:
        """The title with its marks, for a row or a panel that has no room for the whole note."""
        marks = self.marks(study, corpus)
        return (title or self.title(corpus)) + (f" ({', '.join(marks)})" if marks else "")

    def marks(self, study: str, corpus: str) -> list[str]:
        """Those of `generated`, `stand-in` and `sample` that hold for a corpus."""
        about = read_corpus_record(study, corpus)
        marks = ["generated"] if about.get("generated") else []
        marks += [mark for mark in ("stand-in", "sample") if mark in about.get("note", "")]
        used, whole = self.sizes(study, corpus), about.get("available", {})
        is_sampled = any(used.get(split) != whole.get(split) for split in ("train", "test"))
        return [*marks, "sample"] if is_sampled and "sample" not in marks else marks

    def sizes(self, study: str, corpus: str) -> dict[str, int]:
        """The examples in each split that the models had, even if the corpus was sampled anew."""
        records = [self.record(cell) for cell in self.cells(study, corpus) if cell.encoder]
        used = [record["tested_on"]["examples"] for record in records if "tested_on" in record]
        return max(
            used, key=used.count, default=read_corpus_record(study, corpus).get("examples", {})
        )

    def provenance(self) -> list[Record]:
        """One record for each model that has been run, with its name and seed."""
        cells = self.cells_in(*STUDIES)
        models = {cell.folder: cell for cell in cells if cell.encoder or cell.is_evaluated}
        return [
            {"name": folder.relative_to(paths.PREDICTIONS).as_posix(), "seed": seed, **record}
            for folder, cell in models.items()
            for seed, record in read_provenance(folder).items()
            if seed in cell.seeds
        ]
