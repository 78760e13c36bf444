"""The prediction study's tables: the paper's, with its figures beside ours, and further ones."""

from collections.abc import Iterator, Sequence

from numbench.report.staleness import warn_out_of_date
from numbench.report.table import Entry, Table
from numbench.runs.cell import Cell, Role
from numbench.studies.encoders.captions import describe_setting
from numbench.studies.encoders.tables import metric_table, note_near_duplicates
from numbench.studies.prediction.leaderboards import WRITTEN_APART
from numbench.studies.prediction.results import PredictionResults
from numbench.text.numerals import LARGE

_RANKING = ("hit@1", "hit@3", "hit@10", "mdae", "mdape")
_GROSS = ("off_by_2", "off_by_3", "off_by_4")
_MAGNITUDE = ("lmae", "lmae_large", "magnitude_accuracy", "magnitude_f1", "out_of_vocabulary")
_SLICES = ("year", "not_year", "visible", "not_visible", "seen", "not_seen")
_APOSTROPHE = ("hit@1_from_apostrophe", "hit@1_not_apostrophe")


def prediction_tables(results: PredictionResults) -> list[Table]:
    """Make the paper's Tables 3, 5 and 6, and ours of written guesses, magnitudes and slices."""
    if not results.corpora:
        return []
    return [
        _main_table(results),
        _written_table(results),
        *_regression_tables(results),
        _magnitude_table(results),
        _slices_table(results),
        _summary_table(results),
    ]


def _main_table(results: PredictionResults) -> Table:
    notes = [note for corpus in results.corpora for note in note_near_duplicates(results, corpus)]
    keys = list(_RANKING)
    if notes:
        keys.insert(1, "hit@1_not_near_duplicate")
    cells = _rows(results, results.corpora)
    table = _of_the_paper(results, 3, "Predicting a masked numeral", results.corpora, cells, keys)
    table.notes += notes
    return table


def _written_table(results: PredictionResults) -> Table:
    keys = (*_RANKING, "lmae", "unanswered")
    table = _of_ours(results, "written", "Writing a masked numeral", keys, is_written=True)
    table.notes.append(f"{WRITTEN_APART} A reply that lists several guesses is a ranking.")
    return table


def _regression_tables(results: PredictionResults) -> Iterator[Table]:
    if corpora := [name for name in results.corpora if "reg" in results.section.methods_on(name)]:
        rows = _rows(results, corpora)
        cells = [cell for cell in rows if cell.role is Role.BASELINE or cell.stem in ("cel", "reg")]
        yield _of_the_paper(results, 5, "Regression", corpora, cells, _RANKING)
        title = "Percent of answers wrong by so many digits or more"
        yield _of_the_paper(results, 6, title, corpora, cells, _GROSS)


def _magnitude_table(results: PredictionResults) -> Table:
    table = _of_ours(results, "magnitude", "Errors of magnitude", _MAGNITUDE)
    table.notes.append(
        "lmae is the mean absolute difference of log10(1 + x); large is an answer of "
        f"{LARGE:,} or more. Magnitude is the bin of the digit distribution, and its F1 is macro."
    )
    return table


def _slices_table(results: PredictionResults) -> Table:
    keys = [f"hit@1_{name}" for name in _SLICES]
    note = "Visible: the answer stands elsewhere in its window. Seen: it is an answer in training."
    if any(results.about(corpus).get("entities") == "escaped" for corpus in results.corpora):
        keys += _APOSTROPHE
        note += " From apostrophe: the points of hit@1 that the 39 of &#39; gives."
    table = _of_ours(results, "slices", "hit@1 by the kind of answer", keys)
    table.notes.append(note)
    return table


def _summary_table(results: PredictionResults) -> Table:
    """Show every method on every corpus at a glance. The docs quote it."""
    columns = [
        {cell.name: _hits_and_error(results, cell) for cell in results.rows(corpus)}
        for corpus in results.corpora
    ]
    names = dict.fromkeys(name for column in columns for name in column)
    rows: list[list[Entry]] = [[x, *(column.get(x, "") for column in columns)] for x in names]
    header = ["method", *map(results.corpus_name, results.corpora)]
    title = "hit@1 in percent (higher is better) / lmae (lower is better)"
    caption = describe_setting(results, results.corpora)
    caption += warn_out_of_date(results.workspace, results.cells)
    return Table("summary", title, caption, header, rows, shown_in="files")


def _hits_and_error(results: PredictionResults, cell: Cell) -> str:
    if not (metrics := results.metrics(cell)):
        return "not run"
    marks = results.part_mark(cell) + results.staleness_mark(cell)
    return f"{metrics['hit@1']:.1f} / {metrics['lmae']:.3f}{marks}"


def _rows(results: PredictionResults, corpora: list[str], is_written: bool = False) -> list[Cell]:
    return [cell for corpus in corpora for cell in results.rows(corpus, is_written)]


def _of_ours(
    results: PredictionResults, name: str, title: str, keys: Sequence[str], is_written: bool = False
) -> Table:
    corpora, cells = results.corpora, _rows(results, results.corpora, is_written)
    name = f"prediction_{name}"
    return metric_table(results, name, title, corpora, cells, keys, names_corpora=True)


def _of_the_paper(
    results: PredictionResults,
    number: int,
    title: str,
    corpora: list[str],
    cells: list[Cell],
    keys: Sequence[str],
) -> Table:
    name, paper = f"prediction_table{number}", f"table{number}"
    table = metric_table(results, name, title, corpora, cells, keys, paper, names_corpora=True)
    if "paper" in table.header:
        table.title += f" (Sakamoto and Aizawa, Table {number})"
    return table
