"""The decoder study's tables and findings, and what its plots show."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from numbench.config.cells import Cell
from numbench.config.decoder_cells import DECODERS, Trial, decoder_cells
from numbench.config.decoders import PLAIN_LOSS
from numbench.io.records import Record
from numbench.report.decoder_words import (
    ENCODINGS,
    LOSSES,
    changes_of,
    describe_trial,
    method_in_words,
    reader_mark,
    trial_in_words,
    was_read_the_old_way,
)
from numbench.report.old_reader import explain_old_reader
from numbench.report.results import OUT_OF_DATE, Results
from numbench.report.table import Entry, Figure, Name, Table, figure_of
from numbench.report.verdicts import (
    WHAT_LEVEL_IS,
    Verdict,
    as_sentence,
    difference_of,
    in_brackets,
    mark_old_reader,
    place_of,
    tally,
    trial_of,
)
from numbench.report.words import listed, task_in_words
from numbench.scoring.gradings.written import exact_by_length

_COLUMNS = {
    "written": {"exact": "exact", "exact_longer": "twice as long", "log_error": "log error"},
    "numerals": {"hit@1": "hit@1", "hit@10": "hit@10", "lmae": "lmae"},
}
_PLURALS = {LOSSES["soft"], *ENCODINGS.values()} - {ENCODINGS["xval"], ENCODINGS["fone"]}
_LEARNT = 90  # Percent of validation answers.


class Curve(NamedTuple):
    """Exact answers at each of several points: the mean over the seeds, and any range."""

    points: list[float]
    mean: list[float]
    ends: tuple[list[float], list[float]] | None = None


def decoder_tables(results: Results, claims: list[Verdict]) -> Iterator[Table]:
    """A row for each task and method. Models of plain text, which rank numerals, stand apart."""
    outcomes = {
        (x["setting"]["corpus"], x["model"], x["metric"]): x["outcome"]
        for x in claims
        if x["setting"]["study"] == DECODERS and x["outcome"] != "undecided"
    }
    for grading, columns in _COLUMNS.items():
        trials = {
            trial: cells
            for trial, cells in decoder_cells(results.params).items()
            if trial.about.get("grading", "written") == grading
        }
        if not any("exact_longer" in results.metrics(x) for y in trials.values() for x in y):
            columns = {key: heading for key, heading in columns.items() if key != "exact_longer"}
        rows = [_row(results, x, cell, columns, outcomes) for x in trials for cell in trials[x]]
        notes = [note for trial in trials for note in _notes(results, trial, trials[trial])]
        caption = (
            "Right answers in percent, on items that were not trained on, with 95% intervals. "
            f"Better, worse and level are the outcomes against cross-entropy. {WHAT_LEVEL_IS} The "
            "cost is an estimate, from the weights and the tokens of one run."
        )
        caption += explain_old_reader(
            was_read_the_old_way(trial, cell.method) for trial in trials for cell in trials[trial]
        )
        header = ["task", "method", *columns.values(), "learning rate", "TFLOPs"]
        name = DECODERS if grading == "written" else f"{DECODERS}_text"
        yield Table(
            name,
            "Losses and encodings in decoders",
            caption,
            header,
            rows,
            notes,
            has_real_names=True,
        )


def decoder_findings(results: Results, claims: list[Verdict]) -> Iterator[tuple[str, str, str]]:
    """For each method: the question, its answer in a sentence, and the figures."""
    claims = [claim for claim in claims if claim["setting"]["study"] == DECODERS]
    for method, reference in dict.fromkeys((x["model"], x["reference"]) for x in claims):
        own = [x for x in claims if (x["model"], x["reference"]) == (method, reference)]
        exact, errors, longer = (
            [verdict for verdict in own if verdict["metric"] in metrics]
            for metrics in (("exact", "hit@1"), ("log_error", "lmae"), ("exact_longer",))
        )
        answer = _tally(results, exact, no="no, worse")
        details = [f"Exact answers: {'; '.join(_figures(results, x) for x in exact)}."]
        if errors:
            answer = f"in exact answers, {answer}"
            details.insert(0, f"Its log errors are {_tally(results, errors, 'smaller', 'larger')}.")
        if longer:
            details.append(_at_twice_the_length(results, longer))
        details += filter(None, (_speed_of_learning(results, verdict) for verdict in exact))
        answer += _say_what_is_generated(exact)
        answer += mark_old_reader(results, own)
        told = " ".join(details) + explain_old_reader("old_reader" in verdict for verdict in own)
        yield _question(method, reference), as_sentence(answer, own), told


def learning_curves(results: Results) -> dict[str, dict[str, Curve]]:
    """For each task and method, exact answers on validation against the examples seen."""
    panels = {
        trial_in_words(results, trial): {
            cell.method: curve for cell in cells if (curve := _learning(trial, cell.method))
        }
        for trial, cells in decoder_cells(results.params).items()
        if not trial.test
    }
    return {title: curves for title, curves in panels.items() if curves}


def length_curves(results: Results) -> dict[str, tuple[dict[str, Curve], int]]:
    """For each drill: each method's exact answers against the digits, and the most in training."""
    panels = {}
    for trial, cells in decoder_cells(results.params).items():
        lengths = {cell.method: exact_by_length(results.metrics(cell)) for cell in cells}
        curves = {name: Curve([*x], [*x.values()]) for name, x in lengths.items() if x}
        if trained := [x for cell in cells if (x := results.metrics(cell).get("digits_trained"))]:
            panels[trial_in_words(results, trial)] = curves, trained[0]
    return panels


def _row(
    results: Results,
    trial: Trial,
    cell: Cell,
    columns: dict[str, str],
    outcomes: dict[tuple[str, str, str], str],
) -> list[Entry]:
    metrics, record = results.metrics(cell), trial.record(cell.method)
    mark = f" ({OUT_OF_DATE})" if changes_of(results, trial, cell.method) else ""
    mark += reader_mark(trial, cell.method)
    row: list[Entry] = [
        Name(trial.name, trial_in_words(results, trial)),
        Name(cell.method + mark, method_in_words(cell.method) + mark, cell.key),
    ]
    for key in columns:
        row.append(figure_of(metrics, key, mark=outcomes.get((trial.name, cell.method, key), "")))
    if not metrics:
        return [*row, "", ""]
    first, *_ = record["seeds"].values()
    rate = first.get("learning_rate", record["settings"]["training"]["learning_rate"])
    return [
        *row,
        Figure(rate, decimals=None),
        Figure(metrics["training_gflops"] / 1000, decimals=2),
    ]


def _notes(results: Results, trial: Trial, cells: list[Cell]) -> Iterator[str]:
    run = [cell for cell in cells if results.metrics(cell)]
    changes = {cell: changes_of(results, trial, cell.method) for cell in run}
    for cell in sorted(run, key=lambda cell: bool(changes[cell]))[:1]:
        yield describe_trial(results, trial, trial.record(cell.method), results.metrics(cell))
    for cell in filter(changes.get, run):
        yield f"{cell.key} is {OUT_OF_DATE} (changed: {', '.join(changes[cell])})."


def _tally(results: Results, verdicts: list[Verdict], yes: str = "yes", no: str = "no") -> str:
    """Only count tests that are all undecided, since the figures name each."""
    if len(verdicts) > 1 and all(verdict["outcome"] == "undecided" for verdict in verdicts):
        return f"undecided in all {len(verdicts)} tests"
    return tally(results, verdicts, yes, no)


def _question(method: str, reference: str) -> str:
    (loss, _, encoding), other = method.partition("_"), reference.partition("_")[2]
    if loss == PLAIN_LOSS:
        rivals = ENCODINGS.get(encoding, encoding), ENCODINGS.get(other, other)
    elif encoding == other and encoding == "digits":
        rivals = LOSSES.get(loss, loss), LOSSES[PLAIN_LOSS]
    else:
        rivals = method_in_words(method), method_in_words(reference)
    return "{} {} beat {}?".format("Do" if rivals[0] in _PLURALS else "Does", *rivals)


def _say_what_is_generated(verdicts: list[Verdict]) -> str:
    real = [x["setting"] for x in verdicts if "generated" not in x["setting"]["note"]]
    if len(real) == len(verdicts):
        return ""
    names = dict.fromkeys(task_in_words(setting["test"] or setting["task"]) for setting in real)
    return "; on generated items" + (f", except {listed(names)}" if real else "")


def _figures(results: Results, verdict: Verdict) -> str:
    value, other = map(difference_of(verdict).show, (verdict["value"], verdict["reference_value"]))
    return f"{place_of(results, verdict).words}, {value}% against {other}% {in_brackets(verdict)}"


def _at_twice_the_length(results: Results, verdicts: list[Verdict]) -> str:
    failed = [x for x in verdicts if max(x["value"], x["reference_value"]) < 1]
    parts = [_figures(results, verdict) for verdict in verdicts if verdict not in failed]
    if failed:
        parts.insert(
            0, f"both stay below 1% on {listed(place_of(results, x).words for x in failed)}"
        )
    return f"On numbers twice as long: {'; '.join(parts)}."


def _speed_of_learning(results: Results, verdict: Verdict) -> str:
    """Say how soon each has learnt a task, where both have and one is sooner."""
    trial, needed = trial_of(verdict), []
    for method in (verdict["model"], verdict["reference"]):
        points, mean, _ = (not trial.test and _learning(trial, method)) or Curve([], [])
        needed += [point for point, x in zip(points, mean, strict=True) if x >= _LEARNT][:1]
    if len({*needed}) < 2:
        return ""
    return (
        f"On {place_of(results, verdict).words} the mean passes {_LEARNT}% on validation after "
        f"{needed[0]:,.0f} examples, against {needed[1]:,.0f}."
    )


def _learning(trial: Trial, method: str) -> Curve | None:
    seeds: list[Record] = list(trial.record(method).get("seeds", {}).values())
    if not seeds or seeds[0]["validated_on"] != "answers" or len(seeds[0]["validation"]) < 3:
        return None
    scores = np.array([seed["validation"] for seed in seeds])
    points = seeds[0]["examples_seen"] * np.arange(1, scores.shape[1] + 1) / scores.shape[1]
    ends = scores.min(axis=0).tolist(), scores.max(axis=0).tolist()
    return Curve(points.tolist(), scores.mean(axis=0).tolist(), ends)
