"""The metrics of written answers, which the task has graded exactly."""

from dataclasses import replace

from numbench.io.runs import Run
from numbench.scoring.metric import Grading, Metric, detail


def _metrics(run: Run) -> dict[str, Metric]:
    records = run.records
    return {
        "exact": Metric(100.0 * records["correct"].to_numpy(bool), has_exact_test=True),
        "unanswered": replace(detail(records["read"].isna().to_numpy()), lower_is_better=True),
    }


WRITTEN = Grading(
    "written",
    _metrics,
    ("exact",),
    ("exact", "unanswered"),
    "In percent, with 95% intervals. An answer counts only if it is exactly right.",
)
