"""The decoder study's claims, each method against cross-entropy, and the findings on them."""

from collections.abc import Iterator

from numbench.io.runs import read_runs
from numbench.report.findings import Finding
from numbench.report.old_reader import explain_old_reader
from numbench.report.verdicts import (
    as_sentence,
    cells_of,
    count_old_reader,
    difference_of,
    in_brackets,
    place_of,
    tally,
)
from numbench.report.words import listed, task_in_words
from numbench.runs.cell import Cell
from numbench.runs.claims import Claim, ClaimTest, Verdict
from numbench.runs.scores import by_test_set
from numbench.scoring.metric import of_twice_the_length
from numbench.studies.decoders.curves import learning_curve
from numbench.studies.decoders.params import PLAIN_LOSS
from numbench.studies.decoders.results import LOSSES, DecoderResults, encoding_of, loss_of

_EXACT = {"written": "exact", "numerals": "hit@1"}  # By grading.
_ERROR = {"written": "log_error", "numerals": "lmae"}
_LONGER = "exact_longer"
_LEARNT = 90  # Percent of validation answers.


def plan_tests(results: DecoderResults) -> Iterator[ClaimTest]:
    """Test each method on exact answers, a loss on errors too, an encoding on longer numbers."""
    for cells in by_test_set(results.cells):
        task, grading = cells[0].trained_on, results.grading_name(cells[0])
        by_name = {cell.stem: cell for cell in cells}
        body = results.section.model_of(task).model_dump_json()
        tested = next(filter(None, (read_runs(cell.files[:1]) for cell in cells)), [])
        has_longer = any(of_twice_the_length(run) is not None for run in tested)
        for cell in cells:
            if not (rival := results.section.reference_of(task, cell.stem)):
                continue
            claims = {_EXACT[grading]: ("more_exact", f"has more exact answers than {rival}")}
            if cell.method != PLAIN_LOSS:
                claims[_ERROR[grading]] = "smaller_errors", f"has smaller errors than {rival}"
            if has_longer and cell.encoding != by_name[rival].encoding:
                told = f"is right more often than {rival} on numbers twice as long"
                claims[_LONGER] = "better_on_longer", told
            for metric, (key, told) in claims.items():
                claim = Claim(f"{cell.stem}_{key}_than_{rival}", f"{cell.stem} {told}")
                yield ClaimTest(claim, cell, by_name[rival], metric, body)


def findings(results: DecoderResults, verdicts: list[Verdict]) -> Iterator[Finding]:
    """Give one for each method and its reference."""
    by_pair: dict[tuple[str, str], list[Verdict]] = {}
    for verdict in verdicts:
        by_pair.setdefault((verdict.model, verdict.reference), []).append(verdict)
    return (_finding(results, own) for own in by_pair.values())


def _finding(results: DecoderResults, verdicts: list[Verdict]) -> Finding:
    workspace = results.workspace
    exact, errors, longer = (
        [verdict for verdict in verdicts if verdict.metric in metrics]
        for metrics in (_EXACT.values(), _ERROR.values(), [_LONGER])
    )
    answer, details = _tally(results, exact, no="no, worse"), []
    if errors:
        answer = f"in exact answers, {answer}"
        details.append(f"Its log errors are {_tally(results, errors, 'smaller', 'larger')}.")
    details.append(f"Exact answers: {'; '.join(_quote(results, x) for x in exact)}.")
    if longer:
        details.append(_at_twice_the_length(results, longer))
    details += filter(None, (_speed_of_learning(results, verdict) for verdict in exact))
    answer += _say_what_is_generated(results, exact) + count_old_reader(workspace, verdicts)
    return Finding(
        results.study,
        _question(results, *cells_of(workspace, verdicts[0])),
        as_sentence(workspace, answer, verdicts),
        " ".join(details) + explain_old_reader(verdict.old_reader for verdict in verdicts),
    )


def _question(results: DecoderResults, cell: Cell, reference: Cell) -> str:
    """Ask whether a method beats its reference, naming only the part in which they differ."""
    if cell.method == PLAIN_LOSS:
        own, other = encoding_of(cell), encoding_of(reference)
    elif cell.encoding == reference.encoding == "digits":
        own, other = loss_of(cell), LOSSES[PLAIN_LOSS]
    else:
        return f"Does {results.cell_in_words(cell)} beat {results.cell_in_words(reference)}?"
    return f"{'Do' if own.is_plural else 'Does'} {own.words} beat {other.words}?"


def _tally(
    results: DecoderResults, verdicts: list[Verdict], yes: str = "yes", no: str = "no"
) -> str:
    """Say where the answer is which. Tests that are all undecided are only counted."""
    if len(verdicts) > 1 and all(verdict.outcome == "undecided" for verdict in verdicts):
        return f"undecided in all {len(verdicts)} tests"
    return tally(results.workspace, verdicts, yes, no)


def _say_what_is_generated(results: DecoderResults, verdicts: list[Verdict]) -> str:
    cells = [cells_of(results.workspace, verdict)[0] for verdict in verdicts]
    real = [cell for cell in cells if not ((x := results.test_record(cell)) and x["generated"])]
    if real == cells:
        return ""
    names = dict.fromkeys(task_in_words(cell.task or cell.trained_on) for cell in real)
    return "; on generated items" + (f", except {listed(names)}" if real else "")


def _quote(results: DecoderResults, verdict: Verdict) -> str:
    value, other = map(difference_of(verdict).show, (verdict.value, verdict.reference_value))
    where = place_of(results.workspace, verdict).words
    return f"{where}, {value}% against {other}% {in_brackets(verdict)}"


def _at_twice_the_length(results: DecoderResults, verdicts: list[Verdict]) -> str:
    failed = [x for x in verdicts if max(x.value or 0, x.reference_value or 0) < 1]
    parts = [_quote(results, verdict) for verdict in verdicts if verdict not in failed]
    if failed:
        where = listed(place_of(results.workspace, verdict).words for verdict in failed)
        parts.insert(0, f"both stay below 1% on {where}")
    return f"On numbers twice as long: {'; '.join(parts)}."


def _speed_of_learning(results: DecoderResults, verdict: Verdict) -> str:
    """Say how soon each has learnt a task, where both have and one is sooner."""
    needed = []
    for curve in filter(None, map(learning_curve, cells_of(results.workspace, verdict))):
        scores = zip(curve.points, curve.mean, strict=True)
        needed += [examples for examples, score in scores if score >= _LEARNT][:1]
    if len({*needed}) < 2:
        return ""
    return (
        f"On {place_of(results.workspace, verdict).words} the mean passes {_LEARNT}% on validation "
        f"after {needed[0]:,.0f} examples, against {needed[1]:,.0f}."
    )
