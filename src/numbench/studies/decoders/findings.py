"""The decoder study's findings: the method to use for each task, and then each pair of methods."""

from collections.abc import Iterator

from numbench.report.answers import answer_from, as_sentence
from numbench.report.findings import Finding
from numbench.report.table import Figure, table_anchor
from numbench.report.verdicts import cells_of
from numbench.runs.cell import Cell
from numbench.runs.claims import Verdict
from numbench.runs.scores import by_test_set
from numbench.scoring.gradings.written import exact_by_length
from numbench.studies.decoders.claims import EXACT, LONGER, RELATIVE_ERROR
from numbench.studies.decoders.learning import is_still_improving, validation_score
from numbench.studies.decoders.params import PLAIN_LOSS
from numbench.studies.decoders.results import DecoderResults, encoding_of, loss_of
from numbench.studies.decoders.tables import SCORE_TABLES, length_table_name

_LEARNT = 90  # Percent of exact answers.


def findings(results: DecoderResults, verdicts: list[Verdict]) -> Iterator[Finding]:
    for cells in by_test_set(cell for cell in results.cells if not cell.task):
        if on_task := [x for x in verdicts if x.setting.corpus == cells[0].corpus]:
            yield _recommend(results, cells, on_task)
    by_pair: dict[tuple[str, str], list[Verdict]] = {}
    for verdict in verdicts:
        by_pair.setdefault((verdict.model, verdict.reference), []).append(verdict)
    for of_pair in by_pair.values():
        yield from _compare(results, of_pair)


def _recommend(results: DecoderResults, cells: list[Cell], verdicts: list[Verdict]) -> Finding:
    """Name the best on validation of the methods that beat cross-entropy, or else that itself."""
    section, task = results.section, cells[0].trained_on
    if better := [cell for cell in cells if _is_a_gain(results, cell, verdicts)]:
        chosen = max(better, key=validation_score)
        advice = f"use {results.cell_in_words(chosen)}"
    else:
        chosen = next(cell for cell in cells if not section.reference_of(task, cell.stem))
        advice = f"use {results.cell_in_words(chosen)}, which no other method is shown to beat"
        if any(verdict.metric == LONGER and verdict.outcome == "better" for verdict in verdicts):
            advice += " on the trained lengths"
    question = f"Which method is best for {results.place_of(chosen).words}?"
    if not results.metrics(chosen):
        return Finding(question, f"That is unknown until {chosen.stem} has been run.")
    score, table = _score_to_quote(results, chosen)
    answer = as_sentence(results.workspace, f"{advice}: {score}", verdicts)
    return Finding(question, answer, table_anchor(table))


def _is_a_gain(results: DecoderResults, cell: Cell, verdicts: list[Verdict]) -> bool:
    """Say whether a method beats cross-entropy in some test, and is not behind in exact answers."""
    pair = cell.stem, results.section.reference_of(cell.trained_on, cell.stem)
    outcomes = {x.metric: x.outcome for x in verdicts if (x.model, x.reference) == pair}
    exact = outcomes.get(EXACT[results.grading_name(cell)])
    return exact in ("better", "level") and "better" in outcomes.values()


def _score_to_quote(results: DecoderResults, cell: Cell) -> tuple[str, str]:
    """Give a cell's score in words, and its table: at the most digits that it still masters."""
    metrics, grading = results.metrics(cell), results.grading_name(cell)
    items = "generated items" if results.is_generated(cell) else "test items"
    by_length = exact_by_length(metrics)
    mastered = [digits for digits, score in by_length.items() if score >= _LEARNT]
    table = length_table_name(results, cell)
    if table and mastered and (most := max(mastered)) > metrics["digits_trained"]:
        return f"it is right on {Figure(by_length[most])}% of the {items} of {most:,} digits", table
    score = metrics[EXACT[grading]]
    told = f"it is right on {Figure(score)}% of the {items}"
    if score < _LEARNT and is_still_improving(cell):
        told += ", and was still learning"
    return told, SCORE_TABLES[grading]


def _compare(results: DecoderResults, verdicts: list[Verdict]) -> Iterator[Finding]:
    """Answer for one pair of methods, and for longer numbers too where they differ on any."""
    workspace = results.workspace
    question = _question(results, *cells_of(workspace, verdicts[0]))
    main = [x for x in verdicts if x.metric in (*EXACT.values(), RELATIVE_ERROR)]
    longer = [verdict for verdict in verdicts if verdict.metric == LONGER]
    asked = {f"{question}?": main}
    if any(verdict.outcome in ("better", "worse") for verdict in longer):
        asked[f"{question} on numbers twice as long as in training?"] = longer
    for text, own in asked.items():
        if own:
            generated = [results.is_generated(cells_of(workspace, x)[0]) for x in own]
            part = "" if all(generated) else "partly "
            remark = f"{part}on generated items" if any(generated) else ""
            yield answer_from(workspace, text, own, "no, worse", remark)


def _question(results: DecoderResults, cell: Cell, rival: Cell) -> str:
    """Ask whether a method beats another, naming only the part in which they differ."""
    if cell.method == rival.method == PLAIN_LOSS:
        own, other = encoding_of(cell), encoding_of(rival)
    elif cell.encoding == rival.encoding == "digits":
        own, other = loss_of(cell), loss_of(rival)
    else:
        return f"Does {results.cell_in_words(cell)} beat {results.cell_in_words(rival)}"
    first, second = own.words + results.own_name(cell), other.words + results.own_name(rival)
    return f"{'Do' if own.is_plural else 'Does'} {first} beat {second}"
