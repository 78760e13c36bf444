"""The decoder study's tables: each method's scores, those of each seed, and those by length."""

from collections.abc import Iterator

from numbench.io.runs import read_runs
from numbench.report.old_reader import explain_old_reader
from numbench.report.table import Entry, Figure, Table, figure_of
from numbench.report.verdicts import WHAT_LEVEL_IS, cells_of
from numbench.runs.cell import Cell
from numbench.runs.claims import NOT_LEARNT, Verdict
from numbench.runs.scores import by_test_set
from numbench.scoring.gradings import label_of
from numbench.scoring.gradings.written import exact_by_length, key_of_length, kinds_by_length
from numbench.studies.decoders.captions import notes_on
from numbench.studies.decoders.claims import EXACT, LONGER, RELATIVE_ERROR
from numbench.studies.decoders.learning import WHAT_NOT_LEARNT_IS
from numbench.studies.decoders.results import DecoderResults
from numbench.studies.decoders.seeds import key_of_seed
from numbench.tasks.drills import DRILLS

# By grading: the table's name, and the heading of each metric. Models of plain text rank numerals.
SCORE_TABLES = {"written": "decoders", "numerals": "decoders_text"}
_COLUMNS = {
    "written": {
        "exact": "exact",
        LONGER: "twice as long",
        "log_error": "log error",
        RELATIVE_ERROR: "relative error",
    },
    "numerals": {"hit@1": "hit@1", "hit@10": "hit@10", "lmae": "lmae"},
}
_RIVALS, _OPTIONS = "against its rivals", "options"
_TERMS = {
    "twice as long": "exact answers on numbers with twice the digits of the longest in training",
    "log error": "the mean of log10(1 + the absolute error), which is about the error's digits",
    "relative error": "the median error, in percent of the right answer",
    "TFLOPs": "trillions of operations in training",
}
_CAPTION = (
    "Right answers in percent, on items that were not trained on, with 95% intervals. "
    f"Better, worse and level are the outcomes against cross-entropy. {WHAT_LEVEL_IS} All of a "
    "task's methods get the same number of trials, and validation chooses the learning rate and "
    "the options. The cost is an estimate, from the weights and the tokens of one run."
)
_DECIDING = (*EXACT.values(), LONGER, RELATIVE_ERROR)
_AGAINST = {"better": "better than", "worse": "worse than", "level": "level with"}


def score_tables(results: DecoderResults, verdicts: list[Verdict]) -> Iterator[Table]:
    """Make a row for each task and method, in a table for each kind of answer."""
    for grading, name in SCORE_TABLES.items():
        cells = [cell for cell in results.cells if results.grading_name(cell) == grading]
        columns = dict(_COLUMNS[grading])
        if not any(LONGER in results.metrics(cell) for cell in cells):
            columns.pop(LONGER, None)
        if not any(map(results.is_approximate, cells)):
            columns.pop(RELATIVE_ERROR, None)
        header = ["task", "method", *columns.values(), _RIVALS, "learning rate", _OPTIONS, "TFLOPs"]
        rows = [_row(results, cell, list(columns), verdicts) for cell in cells]
        empty = [x for x in (_RIVALS, _OPTIONS) if not any(row[header.index(x)] for row in rows)]
        caption = _CAPTION
        if any(verdict.outcome == NOT_LEARNT for verdict in verdicts):
            caption += f" {WHAT_NOT_LEARNT_IS}"
        yield Table(
            name,
            "Losses and encodings in decoders",
            caption + explain_old_reader(map(results.is_by_old_reader, cells)),
            header,
            rows,
            [note for tested in by_test_set(cells) for note in notes_on(results, tested)],
            terms=_TERMS,
        ).without(empty)


def seeds_table(results: DecoderResults) -> Table:
    """Give each seed's score, where there are several: a mean can hide one that never learnt."""
    cells = [cell for cell in results.cells if len(cell.seeds) > 1]
    seeds = sorted({seed for cell in cells for seed in cell.seeds})
    rows: list[list[Entry]] = []
    for cell in cells:
        metrics = results.metrics(cell)
        for key in (EXACT[results.grading_name(cell)], LONGER):
            if key in metrics and (key != LONGER or metrics[key] > 0):
                figures = [figure_of(metrics, key_of_seed(key, seed)) for seed in seeds]
                names = [results.place_of(cell), results.cell_name(cell), label_of(key).words]
                rows.append([*names, *figures])
    caption = "In percent. Twice the length is left out where no seed has a right answer."
    if any(map(results.is_generated, cells)):
        caption += " Skills and drills are generated."
    header = ["task", "method", "score", *(f"seed {seed}" for seed in seeds)]
    return Table("decoders_seeds", "Each seed", caption, header, rows)


def length_table_name(results: DecoderResults, cell: Cell) -> str:
    """Name the table of a cell's scores by length. The short drills need none, and get ""."""
    is_short = all(task in DRILLS for task in results.tested_tasks(cell))
    if is_short or "digits_trained" not in results.metrics(cell):
        return ""
    return f"decoders_lengths_{cell.corpus}"


def length_tables(results: DecoderResults) -> Iterator[Table]:
    """Make a table for each long drill and each of the user's own, from the longest trained up."""
    for every in by_test_set(results.cells):
        if not (cells := [cell for cell in every if length_table_name(results, cell)]):
            continue
        first = results.metrics(cells[0])
        trained, kinds = first["digits_trained"], kinds_by_length(first)
        lengths = sorted(digits for digits in exact_by_length(first) if digits >= trained)
        rows: list[list[Entry]] = []
        for cell in cells:
            metrics = results.metrics(cell)
            goes_further = any(metrics.get(key_of_length(x), 0) >= 1 for x in lengths[1:])
            for kind in ["", *kinds] if goes_further else [""]:
                scores = [figure_of(metrics, key_of_length(x, kind)) for x in lengths]
                rows.append([results.cell_name(cell), *[kind or "all"] * bool(kinds), *scores])
        counts = read_runs(cells[0].files[:1])[0].records["digits"].value_counts()
        caption = (
            f"In percent, as the mean over the seeds. Training had up to {trained} digits. Items "
            f"at each length: {', '.join(f'{counts[digits]:,}' for digits in lengths)}."
        )
        if "chain" in kinds:
            caption += (
                " The two numbers are even or uneven in length, and in a chain one carry or borrow "
                "runs through every place."
            )
        yield Table(
            length_table_name(results, cells[0]),
            f"Exact answers by digits: {results.place_of(cells[0]).words}",
            caption + " The items are generated." * results.is_generated(cells[0]),
            ["method", *["kind"] * bool(kinds), *(f"{digits:,}" for digits in lengths)],
            rows,
        )


def _row(
    results: DecoderResults, cell: Cell, keys: list[str], verdicts: list[Verdict]
) -> list[Entry]:
    metrics, record = results.metrics(cell), results.provenance(cell)
    reference = results.section.reference_of(cell.trained_on, cell.stem)
    own = [verdict for verdict in verdicts if verdict.cell_keys[0] == cell.key]
    marks = {
        x.metric: x.outcome for x in own if x.reference == reference and x.outcome != "undecided"
    }
    row: list[Entry] = [results.place_of(cell), results.cell_name(cell)]
    row += [figure_of(metrics, key, mark=marks.get(key, "")) for key in keys]
    if not metrics:
        return [*row, "", "", "", ""]
    against = [x for x in own if x.reference != reference and x.metric in _DECIDING]
    rate = record.get("learning_rate", record["settings"]["training"]["learning_rate"])
    return [
        *row,
        "; ".join(_against_rival(results, verdict) for verdict in against),
        Figure(rate, decimals=None),
        ", ".join(f"{option} {value}" for option, value in record.get("options", {}).items()),
        Figure(metrics["training_gflops"] / 1000, decimals=2),
    ]


def _against_rival(results: DecoderResults, verdict: Verdict) -> str:
    rival = results.cell_in_words(cells_of(results.workspace, verdict)[1])
    told = f"{_AGAINST.get(verdict.outcome, f'{verdict.outcome} against')} {rival}"
    return f"twice as long: {told}" if verdict.metric == LONGER else told
