"""The decoder study's claims: each method against cross-entropy, and against its own rivals."""

from collections.abc import Iterator

from numbench.io.runs import read_runs
from numbench.runs.cell import Cell
from numbench.runs.claims import Claim, ClaimTest
from numbench.runs.scores import by_test_set
from numbench.scoring.metric import of_twice_the_length
from numbench.studies.decoders.params import PLAIN_LOSS
from numbench.studies.decoders.results import DecoderResults

EXACT = {"written": "exact", "numerals": "hit@1"}  # By grading.
_ERROR = {"written": "log_error", "numerals": "lmae"}
LONGER, RELATIVE_ERROR = "exact_longer", "median_relative_error"
_CLAIMS = {
    "more_exact": "more exact answers than {}",
    "smaller_errors": "smaller errors than {}",
    "smaller_relative_errors": "smaller relative errors than {}",
    "better_on_longer": "right more often than {} on numbers twice as long",
}


def plan_tests(results: DecoderResults) -> Iterator[ClaimTest]:
    """Plan the tests of each method on each test set."""
    section = results.section
    for cells in by_test_set(results.cells):
        task, by_name = cells[0].trained_on, {cell.stem: cell for cell in cells}
        body = section.model_of(task).model_dump_json()
        tested = next(filter(None, (read_runs(cell.files[:1]) for cell in cells)), [])
        has_longer = any(of_twice_the_length(run) is not None for run in tested)
        for cell in cells:
            rivals = [section.reference_of(task, cell.stem), *section.rivals_of(task, cell.stem)]
            for rival in filter(None, rivals):
                for key, metric in _metrics(results, cell, by_name[rival], has_longer).items():
                    own, other = map(results.cell_in_words, (cell, by_name[rival]))
                    text = f"{own}: {_CLAIMS[key].format(other)}"
                    claim = Claim(f"{cell.stem}_{key}_than_{rival}", text)
                    yield ClaimTest(claim, cell, by_name[rival], metric, body)


def _metrics(results: DecoderResults, cell: Cell, rival: Cell, has_longer: bool) -> dict[str, str]:
    """Choose by claim: exact answers, for a loss errors too, and for an encoding longer numbers."""
    grading = results.grading_name(cell)
    if results.is_approximate(cell) or results.is_approximate(rival):
        return {"smaller_relative_errors": RELATIVE_ERROR}
    metrics = {"more_exact": EXACT[grading]}
    if cell.method != PLAIN_LOSS:
        metrics["smaller_errors"] = _ERROR[grading]
    if has_longer and cell.encoding != rival.encoding:
        metrics["better_on_longer"] = LONGER
    return metrics
