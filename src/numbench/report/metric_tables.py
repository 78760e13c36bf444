"""The tables of metrics: the papers' own, with their figures beside ours, and further ones."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from numbench.config.cells import Cell
from numbench.config.studies import has_arms
from numbench.io.records import read_corpus_record
from numbench.report.captions import describe_setting, warn_out_of_date
from numbench.report.leaderboard import WRITTEN_APART
from numbench.report.old_reader import explain_old_reader
from numbench.report.published import ERRATA, MASKING_TABLES, published
from numbench.report.results import Results
from numbench.report.table import Entry, Figure, Name, Table, figure_of
from numbench.report.words import ARMS, cell_name, corpus_name, unmarked_corpus
from numbench.scoring.corpus_grading import grading_of_corpus
from numbench.scoring.gradings import SPANS
from numbench.text.magnitudes import LARGE

_RANKING = ("hit@1", "hit@3", "hit@10", "mdae", "mdape")
_GROSS = ("off_by_2", "off_by_3", "off_by_4")
_SLICES = ("year", "not_year", "visible", "not_visible", "seen", "not_seen")
_APOSTROPHE = ("hit@1_from_apostrophe", "hit@1_not_apostrophe")
_MAIN = {"hit@1": "hit@1", "accuracy": "accuracy", "em": "EM"}
_HEADINGS = {
    **{"mdae": "MdAE", "mdape": "MdAPE", "f1": "F1", "em": "EM"},
    **{"em_masked": "EM masked", "f1_masked": "F1 masked", "f1_not_leaked": "F1 unleaked"},
    **{f"{key}_not_near_duplicate": f"{name}, no near-dup." for key, name in _MAIN.items()},
    **{"lmae_large": "lmae large", "out_of_vocabulary": "out of vocab."},
    **{"magnitude_accuracy": "magn. accuracy", "magnitude_f1": "magn. F1"},
}
_INTERVALS = "Intervals are 95%."


class _ArmTables(NamedTuple):
    """What the tables of a study with arms show."""

    heading: str
    paper: str | None = None  # The name of its figures in published.yaml.
    answer_metrics: tuple[str, ...] = ("em", "f1")  # For a corpus of questions.


_ARM_TABLES = {
    "masking": _ArmTables(
        "Training and testing with numbers masked",
        "masking",
        ("em", "f1", "em_masked", "f1_masked"),
    ),
    "extrapolation": _ArmTables("Trained on one range of numbers and tested outside it"),
}


def prediction_tables(results: Results) -> Iterator[Table]:
    """The first paper's Tables 3, 5 and 6, and ours by magnitude and kind of answer."""
    corpora = results.corpora("prediction")
    if not corpora:
        return

    def table(
        number: str, title: str, keys: Sequence[str], of: list[str] = corpora, **choices: Any
    ) -> Table:
        return _table(results, "prediction", of, f"prediction_{number}", title, keys, **choices)

    def the_papers(number: int, title: str, keys: Sequence[str], **choices: Any) -> Table:
        found = table(f"table{number}", title, keys, paper=f"table{number}", **choices)
        if "paper" in found.header:
            found.title += f" (Sakamoto and Aizawa, Table {number})"
        return found

    near = [note for corpus in corpora for note in _near_duplicates(results, "prediction", corpus)]
    ranking = [_RANKING[0], *["hit@1_not_near_duplicate"] * bool(near), *_RANKING[1:]]
    main = the_papers(3, "Predicting a masked numeral", ranking)
    main.notes += near
    yield main
    keys: Sequence[str] = (*_RANKING, "lmae", "unanswered")
    written = table("written", "Writing a masked numeral", keys, is_written=True)
    written.notes.append(f"{WRITTEN_APART} A reply that lists several guesses is a ranking.")
    yield written
    if regressed := [
        name for name in corpora if "reg" in results.params.prediction.methods_on(name)
    ]:
        pair: dict[str, Any] = {"of": regressed, "methods": ("cel", "reg")}
        yield the_papers(5, "Regression", _RANKING, **pair)
        yield the_papers(6, "Percent of answers wrong by so many digits or more", _GROSS, **pair)
    keys = ("lmae", "lmae_large", "magnitude_accuracy", "magnitude_f1", "out_of_vocabulary")
    sizes = table("magnitude", "Errors of magnitude", keys)
    sizes.notes.append(
        "lmae is the mean absolute difference of log10(1 + x); large is an answer of "
        f"{LARGE:,} or more. Magnitude is the bin of the digit distribution, and its F1 is macro."
    )
    yield sizes
    is_escaped = any(
        read_corpus_record("prediction", name).get("entities") == "escaped" for name in corpora
    )
    kinds = [*(f"hit@1_{name}" for name in _SLICES), *(_APOSTROPHE if is_escaped else ())]
    slices = table("slices", "hit@1 by the kind of answer", kinds)
    slices.notes.append(
        "Visible: the answer stands elsewhere in its window. Seen: it is an answer in training."
        + " From apostrophe: the points of hit@1 that the 39 of &#39; gives." * is_escaped
    )
    yield slices


def masking_tables(results: Results) -> Iterator[Table]:
    """A table for each corpus of the studies with arms, and a grid where there are many."""
    for study in _ARM_TABLES:
        for corpus in results.corpora(study):
            yield _masking_table(results, study, corpus)
            if len(getattr(results.params, study).train_arms) > 2:
                yield _arms_table(results, study, corpus)


def summary_table(results: Results) -> Table:
    """Every method on every corpus, at a glance."""
    corpora = results.corpora("prediction")
    columns = [{cell.name: cell for cell in results.rows("prediction", name)} for name in corpora]
    rows: list[list[Entry]] = [
        [
            name,
            *(
                _hits_and_error(results, column[name]) if name in column else ""
                for column in columns
            ),
        ]
        for name in dict.fromkeys(name for column in columns for name in column)
    ]
    header = ["method", *(results.marked_title("prediction", name) for name in corpora)]
    title = "hit@1 in percent (higher is better) / lmae (lower is better)"
    caption = describe_setting(results, "prediction", corpora)
    caption += warn_out_of_date(results, results.cells_in("prediction"))
    return Table("summary", title, caption, header, rows)


def heading_of(metric: str) -> str:
    """A metric's name as a column shows it."""
    return _HEADINGS.get(metric, metric.removeprefix("hit@1_").replace("_", " "))


def _hits_and_error(results: Results, cell: Cell) -> str:
    if not (metrics := results.metrics(cell)):
        return "not run"
    marks = results.part_mark(cell) + results.staleness_mark(cell)
    return f"{metrics['hit@1']:.1f} / {metrics['lmae']:.3f}{marks}"


def _masking_table(results: Results, study: str, corpus: str) -> Table:
    """One corpus's cells, under the paper's table number if it has one."""
    about, shown = read_corpus_record(study, corpus), _ARM_TABLES[study]
    keys = ["accuracy", "f1", "precision", "recall", *["f1_not_leaked"] * bool(about.get("leaked"))]
    if grading_of_corpus(study, corpus) is SPANS or (not about and corpus == "drop"):
        keys = list(shown.answer_metrics)
    if near := _near_duplicates(results, study, corpus):
        keys.append(f"{keys[0]}_not_near_duplicate")
    name, heading = f"{study}_{corpus}", f"{shown.heading}: {unmarked_corpus(results, corpus)}"
    if shown.paper and corpus in MASKING_TABLES and results.is_the_papers(corpus):
        name = f"masking_table{MASKING_TABLES[corpus]}_{corpus}"
        heading += f" (Pei, Shi and Yang, Table {MASKING_TABLES[corpus]})"
    table = _table(results, study, [corpus], name, heading, keys, shown.paper)
    if "labels" in about:
        positive = about["positive"]
        table.caption += f" The positive class is {positive}." if positive else " Macro averages."
    table.notes += near
    if absent := about.get("absent_from_test"):
        table.notes.append(
            f"No test text is {', '.join(absent)}, so no figure says anything of it."
        )
    if about.get("leaked"):
        table.notes.append(
            f"{about['leaked']:,} test texts are in the training split once masked. "
            "F1 unleaked is on the others."
        )
    if "em_masked" in keys and about:
        table.notes.append(
            "Masked scores are of masked predictions against masked answers, in every row, so that "
            f"23-yard equals 47-yard. {about['not_in_passage']['test']:,} test answers are not in "
            "their passage, and stay in the scores."
        )
    return table


def _near_duplicates(results: Results, study: str, corpus: str) -> list[str]:
    """A note on them, if the corpus has any."""
    about = read_corpus_record(study, corpus)
    if not (count := about.get("near_duplicates")):
        return []
    return [
        f"{results.title(corpus)}: {count:,} of {about['examples']['test']:,} test examples are of "
        'a text all but identical to a training one. "No near-dup." is the score without them.'
    ]


def _arms_table(results: Results, study: str, corpus: str) -> Table:
    settings = getattr(results.params, study)
    scores = {cell.name: results.metrics(cell) for cell in results.cells(study, corpus)}
    rows: list[list[Entry]] = [
        [
            Name(arm, ARMS[arm]),
            *(figure_of(scores[f"{arm}_on_{test}"], "f1", False) for test in settings.test_arms),
        ]
        for arm in settings.train_arms
    ]
    title = f"F1 by training arm (rows) and test arm (columns): {results.title(corpus)}"
    header = ["trained on", *(Name(arm, ARMS[arm]) for arm in settings.test_arms)]
    caption = describe_setting(results, study, [corpus])
    caption += warn_out_of_date(results, results.cells(study, corpus))
    return Table(f"{study}_arms_{corpus}", title, caption, header, rows)


def _table(
    results: Results,
    study: str,
    corpora: list[str],
    name: str,
    title: str,
    keys: Sequence[str],
    paper: str | None = None,
    methods: Sequence[str] = (),
    is_written: bool = False,
) -> Table:
    """A row for each cell and a column for each of `keys`, with the paper's figure beside it.

    With `methods`, it has only those and the baselines.
    """
    theirs = {
        corpus: published(paper, corpus) if paper and results.is_the_papers(corpus) else {}
        for corpus in corpora
    }
    cells = [
        cell
        for corpus in corpora
        for cell in results.rows(study, corpus, is_written)
        if not methods or cell.is_baseline or cell.method in methods
    ]
    printed = {key for cell in cells for key in _printed_for(cell, theirs)}
    is_joint = not has_arms(study)  # One table for all its corpora.
    header = ["corpus"] * is_joint + ["model"]
    for key in keys:
        header += [heading_of(key), "paper"] if key in printed else [heading_of(key)]
    titles = {corpus: corpus_name(results, study, corpus) for corpus in corpora}
    rows = []
    for cell in cells:
        metrics, figures = results.metrics(cell), _printed_for(cell, theirs)
        row: list[Entry] = [titles[cell.corpus]] if is_joint else []
        row.append(cell_name(results, cell))
        for key in keys:
            row.append(figure_of(metrics, key))
            if key in printed:
                row.append(Figure(figures[key], decimals=None) if key in figures else "")
        rows.append(row)
    caption = describe_setting(results, study, corpora) + warn_out_of_date(results, cells)
    caption += explain_old_reader(bool(results.reader_mark(cell)) for cell in cells)
    if any(isinstance(entry, Figure) and entry.interval for row in rows for entry in row):
        caption += f" {_INTERVALS}"
    if printed:
        caption += f" The paper used {'BERT-base' if is_joint else 'RoBERTa'} and whole corpora."
    return Table(name, title, caption, header, rows, list(ERRATA.get(name, [])) if printed else [])


def _printed_for(cell: Cell, theirs: dict[str, Any]) -> dict[str, float]:
    """The paper's figures for a cell. A user's model can have the name of one of its methods."""
    return theirs[cell.corpus].get(cell.method, {}) if cell.encoder else {}
