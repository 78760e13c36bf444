"""What `numbench eval` prints for a person."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING

from numbench.cli.options import print_table
from numbench.io.escaping import escape_terminal

if TYPE_CHECKING:  # Importing it takes seconds, which `--help` should not.
    from numbench.inference.evaluation import Result, Results

_WRONG_SHOWN = 4
_LONGEST = 160  # Characters of a question or a reply that are shown.


def print_results(model: str, results: "Results") -> None:
    """Print a table for each kind of answer, and then what a reader should know of each task."""
    from numbench.scoring.gradings import GRADINGS

    for grading in GRADINGS.values():
        if alike := {task: x for task, x in results.items() if x["grading"] == grading.name}:
            is_written = grading.name == "written"
            if is_written:
                print(escape_terminal(model))
                _print_written(alike, grading.shown)
            else:
                header = ["task", "model", "n", *grading.shown, ""]
                print_table(header, _rows(model, alike, grading.shown))
            _print_means(alike, grading.headline)
            _print_usage(alike)
            print(f"\n{grading.legend}")
            tasks_with: dict[str, list[str]] = {}
            for task, result in alike.items():
                tasks_with.setdefault(" ".join(_notes(result)), []).append(task)
            for notes, tasks in tasks_with.items():
                if notes:
                    print(escape_terminal(f"{', '.join(tasks)}: {notes}"))
            if is_written:
                _print_heat_map(alike)
                _print_slices(alike)
                _print_variants(alike)
            _print_wrong_replies(alike)


def _print_written(results: "Results", shown: Sequence[str]) -> None:
    from numbench.report.table import Figure, figure_of

    shown = [key for key in shown if any(key in result for result in results.values())]
    rows = []
    for task, result in results.items():
        figures = {key: figure_of(result, key, key != "digits_right") for key in shown}
        if isinstance(reach := figures.get("reach"), Figure):
            figures["reach"] = reach._replace(decimals=0)
        rows.append([task, result["style"], f"{result['n']:,}", *map(str, figures.values())])
        rows[-1].append(_common_faults(result))
    print_table(["task", "style", "n", *shown, ""], rows)


def _print_means(results: "Results", headline: str) -> None:
    """Print the mean over the tasks. Written guesses and ranked ones each have their own."""
    from numbench.report.table import figure_of
    from numbench.scoring.pooling import MEAN

    requests = {result["request"] for result in results.values()}
    for request in sorted(requests):
        alike = [x for x in results.values() if x["request"] == request and MEAN in x]
        kind = "written " if len(requests) > 1 and request == "generate" else ""
        if alike:
            mean = figure_of(alike[0], MEAN)
            print(f"\nMean of {headline} over the {len(alike)} {kind}tasks: {mean}")


def _print_usage(results: "Results") -> None:
    """Print the tokens and seconds of each task that was asked in writing, and of them all."""
    from numbench.io.usage import total_usage, usage_in
    from numbench.report.words import USAGE_HEADINGS, usage_figures

    usages = {task: usage for task, x in results.items() if (usage := usage_in(x)).known()}
    if len(usages) > 1:
        usages["in all"] = total_usage(usages.values())
    figures = {task: usage_figures(usage) for task, usage in usages.items()}
    if headings := [key for key in USAGE_HEADINGS if any(key in x for x in figures.values())]:
        print()
        rows = ([task, *(str(x.get(key, "")) for key in headings)] for task, x in figures.items())
        print_table(["task", *headings], rows)


def _common_faults(result: "Result") -> str:
    from numbench.report.words import common_faults
    from numbench.scoring.scale_slips import describe_scale_slips

    faults = ", ".join(common_faults(result))
    notes = [f"most replies are {faults}"] if faults else []
    if describe_scale_slips(result):
        notes.append("most misses are off by a scale")
    return "; ".join(notes)


def _print_heat_map(results: "Results") -> None:
    from numbench.scoring.gradings.written import exact_by_length

    grid = {task: row for task, result in results.items() if (row := exact_by_length(result))}
    if lengths := sorted({length for row in grid.values() for length in row}):
        print("\nExact answers in percent, by the number of digits:")
        rows = ([task, *(_square(row.get(x)) for x in lengths)] for task, row in grid.items())
        print_table(["task", *(f"{length:5}" for length in lengths)], rows)
    for file in {result["heat_map"] for result in results.values() if "heat_map" in result}:
        print(escape_terminal(f"As a picture: {file}"))


def _square(exact: float | None) -> str:
    if exact is None:
        return ""
    shades = " ░▒▓█" if (sys.stdout.encoding or "").lower().startswith("utf") else " .:*#"
    return f"{shades[round(exact / 25)] * 2}{exact:3.0f}"


def _print_slices(results: "Results") -> None:
    from numbench.report.slices import describe_reach, slice_tables

    if sums := results.get("skills/add"):
        print(f"\nOn sums it {describe_reach(sums)}.")
    for table in slice_tables("", ["task"], [([task], x) for task, x in results.items()]):
        print(f"\n{table.title}:")
        print_table(table.header, (list(map(str, row)) for row in table.rows))


def _print_variants(results: "Results") -> None:
    from numbench.report.table import figure_of
    from numbench.scoring.gradings.written import EVERY

    rows = [
        [
            task,
            f"{x['n_paired']:,}",
            f"{x['exact_original']:.1f}",
            str(figure_of(x, "loss")),
            x["verdict"],
        ]
        for task, x in results.items()
        if "loss" in x
    ]
    if rows:
        print("\nPoints lost when only the numbers change, on the same problems:")
        print_table(["task", "pairs", "originals", "loss", "verdict"], rows)
    for task, result in results.items():
        if EVERY in result:
            share, count = figure_of(result, EVERY), result["n_in_every_variant"]
            print(escape_terminal(f"{task}: right in every variant, of {count:,}: {share}"))


def _print_wrong_replies(results: "Results") -> None:
    """Print a few wrong replies, from as many different tasks as there are."""
    by_task = zip_longest(*(result.get("wrong", []) for result in results.values()))
    wrong = list(filter(None, chain.from_iterable(by_task)))[:_WRONG_SHOWN]
    if wrong:
        print("\nSome wrong replies:")
    for row in wrong:
        question, reply, read, answer = (
            _shortened(row[key] or "nothing") for key in ("question", "reply", "read", "answer")
        )
        print(f"  {question}\n    replied: {reply}\n    read: {read}; right: {answer}")


def _shortened(text: str) -> str:
    return escape_terminal(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}...")


def _rows(model: str, results: "Results", shown: Sequence[str]) -> Iterator[list[str]]:
    from numbench.report.table import figure_of

    for task, result in results.items():
        asked = f"{task} (written)" if result["request"] == "generate" else task
        figures = (str(figure_of(result, key)) for key in shown)
        yield [asked, model, f"{result['n']:,}", *figures, _common_faults(result)]
        if "hit@1_authors" in result and result["request"] == "rank":
            yield ["", "  in its authors' predictions", "200", f"{result['hit@1_authors']:.1f}"]
        for name, metrics in result["baselines"].items():
            yield ["", f"baseline: {name}", "", *(str(figure_of(metrics, key)) for key in shown)]


def _notes(result: "Result") -> Iterator[str]:
    from numbench.report.words import describe_replies
    from numbench.scoring.paired import FEWEST_GROUPS
    from numbench.scoring.scale_slips import describe_scale_slips

    if result["note"]:
        yield f"{result['note']}."
    is_written = result["grading"] == "written"
    if "style" in result and not is_written:
        yield f"Asked in the style {result['style']}."
    asked = result.get("n_asked", result["n"])
    if asked < result["n_available"]:
        weights = "" if is_written else ", in which long passages weigh less"
        yield f"A sample of {asked:,} of its {result['n_available']:,} examples{weights}."
    if result["n"] < asked:
        yield (
            f"The score is on numbers of up to {result['digits_trained']} digits. The "
            f"{asked - result['n']:,} longer items count in the reach and by length."
        )
    if count := result.get("n_not_a_number"):
        yield f"{count:,} more have an answer that is no number, and are not scored."
    if count := result.get("n_not_changed"):
        yield f"{count:,} problems could not be changed, and were passed over."
    if tolerance := result.get("tolerance"):
        yield f"Here an answer within {100 * tolerance:g}% of the right one counts."
    if result["n_groups"] < FEWEST_GROUPS:
        unit = "different questions" if is_written else "passages"
        yield f"With only {result['n_groups']} {unit}, the intervals are too narrow."
    if "proposed" in result:
        yield f"{result['proposed']:.1f}% of the answers were among the candidates."
    if slips := describe_scale_slips(result):
        yield slips
    if replies := describe_replies(result):
        yield f"Replies: {replies}."
