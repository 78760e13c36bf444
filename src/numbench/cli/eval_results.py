"""What `numbench eval` prints for a person."""

from collections.abc import Iterator, Sequence
from typing import Any

from numbench.cli.options import print_table
from numbench.config.claims import FEWEST_GROUPS
from numbench.io.escaping import escape_terminal

Results = dict[str, dict[str, Any]]  # By task.


def print_results(model: str, results: Results) -> None:
    """Print a table for each kind of answer, and then what a reader should know of each task."""
    from numbench.scoring.gradings import GRADINGS

    for grading in GRADINGS.values():
        if alike := {task: x for task, x in results.items() if x["grading"] == grading.name}:
            print_table(["task", "model", "n", *grading.shown], _rows(model, alike, grading.shown))
            print(f"\n{grading.legend}")
            for task, result in alike.items():
                print(escape_terminal(f"{task}: {' '.join(_notes(result))}"))


def _rows(model: str, results: Results, shown: Sequence[str]) -> Iterator[list[str]]:
    from numbench.report.table import figure_of

    for task, result in results.items():
        yield [task, model, f"{result['n']:,}", *(str(figure_of(result, key)) for key in shown)]
        if "hit@1_authors" in result:
            yield ["", "  in its authors' predictions", "200", f"{result['hit@1_authors']:.1f}"]
        for name, metrics in result["baselines"].items():
            yield ["", f"baseline: {name}", "", *(str(figure_of(metrics, key)) for key in shown)]


def _notes(result: dict[str, Any]) -> Iterator[str]:
    from numbench.report.captions import describe_replies

    if result["note"]:
        yield f"{result['note']}."
    if "style" in result:
        yield f"Asked in the style {result['style']}."
    if result["n"] < result["n_available"]:
        yield (
            f"A sample of {result['n']:,} of its {result['n_available']:,} examples, in which long "
            "passages weigh less."
        )
    if result["n_groups"] < FEWEST_GROUPS:
        yield f"With only {result['n_groups']} passages, the intervals are too narrow."
    if "proposed" in result:
        yield f"{result['proposed']:.1f}% of the answers were among the candidates."
    if replies := describe_replies(result):
        yield f"Replies: {replies}."
