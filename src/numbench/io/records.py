"""The JSON records that git keeps of a workspace: metrics, and what is known of each corpus."""

from pathlib import Path
from typing import Any, Literal, TypedDict

from numbench.io.files import read_json

Metrics = dict[str, Any]  # A cell's flat file in metrics/. Its keys depend on the grading.
Mark = Literal["generated", "stand-in", "sample"]  # What must be said beside a corpus's figures.
Sizes = dict[str, int]  # The number of examples in each split.


class TestRecord(TypedDict):
    """One of the test sets of a decoder's task."""

    note: str
    generated: bool
    grading: str
    n_available: int


class CorpusRecord(TypedDict, total=False):
    """corpus.json, which the stage that makes a corpus's examples writes beside the predictions."""

    content: str  # `passages`, `probes`, `labels` or `questions`.
    note: str
    marks: list[Mark]
    generated: bool
    credits: list[str]
    settings: dict[str, Any]  # The parts of params.yaml that chose the examples.
    digest: str
    split: str
    entities: str | None
    examples: Sizes
    available: Sizes  # Before any sample was drawn.
    dropped: dict[str, int]  # Rows, by the reason for leaving them out.
    near_duplicates: int
    # Of passages.
    without_a_numeral: int
    train: dict[str, Any]  # Statistics of the training split.
    # Of labels and questions.
    labels: dict[str, int]
    positive: str | None
    absent_from_test: list[str]
    leaked: int
    not_in_passage: Sizes
    source: str  # The corpus that a transfer's models were trained on.
    # Of a decoder's task.
    tests: dict[str, TestRecord]
    distinct_examples: int  # Of the training split.
    trials: int  # How many settings each method chooses from.


def read_record(path: Path) -> Any:
    """Read a JSON object, which is empty if its stage has not been run."""
    return read_json(path) if path.is_file() else {}
