"""Gather the records that the page of `eval` or of `compare` shows, and write that page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from numbench.inference.comparison import Row
from numbench.inference.pairs import Pair
from numbench.inference.records import RecordFiles, record_with
from numbench.io.errors import say
from numbench.io.files import write_text
from numbench.io.outputs import guarded_output
from numbench.io.records import Metrics
from numbench.io.runs import Runs
from numbench.report.run_page import comparison_page, run_page
from numbench.report.run_tables import Scored
from numbench.scoring.summary import summarise


def write_run_page(
    target: Path, inputs: Sequence[str], model: str, results: Mapping[str, Metrics]
) -> None:
    """Write the page of one model's results."""
    tasks = {}
    for name, result in results.items():
        run, transcript, _ = RecordFiles(Path(result["record"])).read()
        tasks[name] = Scored(result, run.provenance, transcript)
    _write(target, inputs, run_page(model, tasks))


def write_comparison_page(
    target: Path,
    inputs: Sequence[str],
    names: tuple[str, str],
    pairs: Sequence[Pair],
    rows: Sequence[Row],
) -> None:
    """Write the page of a comparison. `names` are the arguments that gave A and B."""
    tested = {row["cell"] for row in rows}
    a, b = {}, {}
    for pair in (pair for pair in pairs if pair.cell in tested):
        file_of_a, file_of_b = pair.files or (None, None)
        a[pair.cell], b[pair.cell] = _scored(pair.a, file_of_a), _scored(pair.b, file_of_b)
    _write(target, inputs, comparison_page(names, a, b, rows))


def _scored(runs: Runs, file: Path | None) -> Scored:
    """Score one side on the examples that both have, with its transcript if `eval` left one."""
    scored = Scored(summarise({"": runs})[""] | {"grading": runs[0].grading}, {}, [])
    if not (record := file and record_with(file)):
        return scored
    stored, transcript, _ = record.read()
    scored = replace(scored, provenance=stored.provenance)
    # A transcript that was given as a file has been graded anew.
    is_correct = dict(zip(runs[0].records["id"], runs[0].records.get("correct", []), strict=False))
    shared = set(runs[0].records["id"])
    rows = [row for row in transcript if row["id"] in shared]
    for row in rows:
        row["correct"] = bool(is_correct.get(row["id"], row["correct"]))
    return replace(scored, transcript=rows)


def _write(target: Path, inputs: Sequence[str], page: str) -> None:
    with guarded_output(target, inputs) as draft:
        write_text(draft, page)
    say(f"Wrote {target}.")
