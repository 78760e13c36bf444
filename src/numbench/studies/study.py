"""`Study`, which is all that the pipeline and the report know of a study."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic

from numbench.config.base import Settings
from numbench.io.records import Metrics
from numbench.report.examples import AnsweredSet
from numbench.report.findings import Finding
from numbench.report.page import Section
from numbench.report.results import R, Results
from numbench.report.table import Plot, Table
from numbench.runs.claims import Claim, ClaimTest, Verdict
from numbench.runs.scores import by_test_set, score_test_set


def score_every_cell(results: Results) -> Iterator[tuple[str, Metrics]]:
    """Score each cell that has been run, by the metrics of its grading."""
    for cells in by_test_set(results.cells):
        for cell, metrics in score_test_set(cells).items():
            yield cell.key, metrics


def _nothing(*_: object) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Study(Generic[R]):
    """A study's parts. Its folder's study.py ends in `STUDY = Study(...)`, and names what it has.

    Its steps are the modules in its folder's steps/, which dvc.yaml's stages run.
    """

    # Its cells, and the words for them. Every function below is given an instance.
    results: type[R]

    # Its section of params.yaml, which has the study's name.
    parameters: type[Settings] | None = None
    # Refuses a name that refers to nothing, each time that the parameters are read.
    check: Callable[[R], object] = _nothing
    # Refuses what takes files or imports to find, in the `validate` stage.
    validate: Callable[[R], object] = _nothing

    # Gives each folder of predictions/replies/ that it can have, and a function that grades it.
    graders: Callable[[R], Iterable[tuple[Path, Callable[[], None]]]] = _nothing
    # Gives each file of metrics/ that it writes: the path there without `.json`, and the content.
    score: Callable[[R], Iterable[tuple[str, Metrics]]] = score_every_cell

    # The claims that hold whatever the parameters are. Their verdicts are listed first.
    claims: Sequence[Claim] = ()
    # Plans every test of a claim that the parameters ask for, whether its cells are run or not.
    tests: Callable[[R], Iterable[ClaimTest]] = _nothing
    # Gives the verdicts that come from an audit of one cell, and not from a test of two.
    audits: Callable[[R], Iterable[Verdict]] = _nothing

    # Its part of the report. The first two are given the study's own verdicts.
    findings: Callable[[R, list[Verdict]], Iterable[Finding]] = _nothing
    sections: Callable[[R, list[Verdict]], Iterable[Section]] = _nothing
    plots: Callable[[R], Iterable[Plot]] = _nothing
    examples: Callable[[R], Iterable[AnsweredSet]] = _nothing
    quoting_tables: Callable[[R], Iterable[Table]] = _nothing  # Git does not keep them.
    place_on_page: int = 0  # The lowest comes first.
