"""The tables of a study with arms: one for each corpus, and a grid where there are many arms."""

from collections.abc import Iterator
from typing import NamedTuple

from numbench.io.records import CorpusRecord
from numbench.report.page import Section
from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Name, Table, figure_of
from numbench.runs.claims import Verdict
from numbench.studies.encoders.captions import describe_setting, tabulate_verdicts
from numbench.studies.encoders.published import MASKING_TABLES
from numbench.studies.encoders.tables import metric_table, note_near_duplicates
from numbench.studies.masking.results import ARM_WORDS, ArmResults, cell_stem


class ArmTables(NamedTuple):
    """What the tables of one study show, and what its section of the page is called."""

    section: str
    heading: str
    answer_metrics: tuple[str, ...]  # For a corpus of questions.
    paper: str | None = None  # The name of its figures in published.yaml.

    def sections(self, results: ArmResults, verdicts: list[Verdict]) -> list[Section]:
        judged = tabulate_verdicts(results.workspace, verdicts, results.study)
        confusions = sorted(confusion_name(results, corpus) for corpus in results.corpora)
        return [Section(results.study, self.section, [*self._tables(results), judged], confusions)]

    def _tables(self, results: ArmResults) -> Iterator[Table]:
        for corpus in results.corpora:
            yield self._table_of(results, corpus)
            if len(results.section.train_arms) > 2:
                yield _grid_of_arms(results, corpus)

    def _table_of(self, results: ArmResults, corpus: str) -> Table:
        """Tabulate one corpus's cells, under the paper's table number if it has one."""
        about = results.about(corpus)
        if results.has_questions(corpus) or (not about and corpus == "drop"):
            keys = list(self.answer_metrics)
        else:
            keys = ["accuracy", "f1", "precision", "recall"]
            if about.get("leaked"):
                keys.append("f1_not_leaked")
        if near_duplicates := note_near_duplicates(results, corpus):
            keys.append(f"{keys[0]}_not_near_duplicate")
        name = f"{results.study}_{corpus}"
        title = f"{self.heading}: {results.unmarked_corpus(corpus)}"
        if self.paper and corpus in MASKING_TABLES and results.is_the_papers(corpus):
            name = f"masking_table{MASKING_TABLES[corpus]}_{corpus}"
            title += f" (Pei, Shi and Yang, Table {MASKING_TABLES[corpus]})"
        table = metric_table(results, name, title, [corpus], results.rows(corpus), keys, self.paper)
        if "labels" in about:
            label = about["positive"]
            table.caption += f" The positive class is {label}." if label else " Macro averages."
        table.notes += [*near_duplicates, *_notes(about, has_masked_scores="em_masked" in keys)]
        return table


def confusion_name(results: ArmResults, corpus: str) -> str:
    """Name the plot of a corpus's confusion matrices."""
    return f"confusion_{results.study}_{corpus}"


def _notes(about: CorpusRecord, has_masked_scores: bool) -> Iterator[str]:
    if absent := about.get("absent_from_test"):
        yield f"No test text is {', '.join(absent)}, so no figure says anything of it."
    if about.get("leaked"):
        yield (
            f"{about['leaked']:,} test texts are in the training split once masked. "
            "F1 unleaked is on the others."
        )
    if has_masked_scores and about:
        yield (
            "Masked scores are of masked predictions against masked answers, in every row, so that "
            f"23-yard equals 47-yard. {about['not_in_passage']['test']:,} test answers are not in "
            "their passage, and stay in the scores."
        )


def _grid_of_arms(results: ArmResults, corpus: str) -> Table:
    section, cells = results.section, results.cells_on(corpus)
    scores = {cell.name: results.metrics(cell) for cell in cells}
    rows: list[list[Entry]] = [
        [
            Name(arm, ARM_WORDS[arm].words),
            *(
                figure_of(scores[cell_stem(arm, test_arm)], "f1", with_interval=False)
                for test_arm in section.test_arms
            ),
        ]
        for arm in section.train_arms
    ]
    title = f"F1 by training arm (rows) and test arm (columns): {results.title(corpus)}"
    header = ["trained on", *(Name(arm, ARM_WORDS[arm].words) for arm in section.test_arms)]
    caption = describe_setting(results, [corpus]) + warn_out_of_date(results.workspace, cells)
    return Table(f"{results.study}_arms_{corpus}", title, caption, header, rows)
