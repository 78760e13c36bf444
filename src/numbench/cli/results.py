"""The commands that take examples out of a workspace, and compare results."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from numbench.cli.options import AsJson, DecimalMark, Report, Tolerance, print_json, print_table
from numbench.io.errors import UserError, say

_COMPARED = (
    "A cell such as ft/cel, a prediction file, eval's folder, a git revision, a DVC experiment, "
    "or `workspace`."
)


def export(
    corpus: Annotated[
        str,
        Argument(
            help="A generated or redrawn task such as gsm8k/redrawn, a corpus of this workspace "
            "such as ft, or a classifier such as sms/mask."
        ),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .jsonl or .csv file, or a model's folder.")
    ] = None,
    study: Annotated[
        Literal["prediction", "masking"] | None, Option(help="Needed if the corpus is in both.")
    ] = None,
    arm: Annotated[str, Option(help="The masking study's text: num, mask, ...")] = "num",
    one_per_passage: Annotated[
        bool,
        Option(
            "--one-per-passage/--every-numeral",
            help="With every numeral, the rows of one passage show each other's answers.",
        ),
    ] = True,
    limit: Annotated[int | None, Option(min=1, help="So many, spread over the passages.")] = None,
    seed: Annotated[
        int | None, Option(min=0, help="Of a task's numbers. `eval` asks those of 0, the default.")
    ] = None,
    draws: Annotated[
        int | None, Option(min=1, help="Draw a task so many times, each with the next seed.")
    ] = None,
    split: Annotated[
        Literal["train", "validation", "test"] | None,
        Option(help="Of a task; by default, test. To train a model, take train."),
    ] = None,
) -> None:
    """Write a task's questions, a corpus's test examples, or a classifier for transformers.

    A task's questions have their answers. A corpus's examples have ids and no answers, for a model
    that runs elsewhere. Without --output, both are printed as JSON Lines.
    """
    from numbench.tasks.exporting import export_task, is_drawn_task

    if is_drawn_task(corpus):
        if study or arm != "num" or not one_per_passage:
            raise UserError(f"--study, --arm and --every-numeral are for a corpus, not {corpus}.")
        export_task(corpus, output, split or "test", seed or 0, draws or 1, limit)
        return
    if seed is not None or draws or split:
        raise UserError(
            "--seed, --draws and --split are for a generated or redrawn task, such as skills/add "
            f"or gsm8k/redrawn. {corpus} is none."
        )
    if "/" in corpus or (Path(corpus) / "numbench.json").is_file():
        _export_model(corpus, output)
        return
    from numbench.inference.export import export_examples, find_test_set, write_examples
    from numbench.io.examples import read_test_examples
    from numbench.studies.registry import load_workspace

    workspace = load_workspace()
    chosen = find_test_set(workspace, corpus, study, arm)
    if output and output.suffix.lower() not in (".jsonl", ".csv"):
        raise UserError(f"--output: {output} must end in .jsonl or .csv.")
    examples = export_examples(chosen, corpus, arm, one_per_passage, limit)
    if len(examples) < (available := len(read_test_examples(chosen, corpus, arm))):
        say(
            f"These are {len(examples):,} of {available:,} test examples. To score their answers, "
            "give the entry under `outside` `partial: true`."
        )
    if output:
        corpora = [file.path for file in workspace.params.files.values()]
        answers = [entry.path for entry in workspace.params.outside.values()]
        write_examples(examples, output, corpora + answers)
        say(f"Wrote {len(examples):,} examples to {output}.")
    else:
        print("\n".join(map(json.dumps, examples)))


def _export_model(name: str, output: Path | None) -> None:
    from numbench.backends.trained.exporting import export_classifier
    from numbench.backends.trained.store import is_trained_model
    from numbench.cli.models import model_folder
    from numbench.io.files import atomic_folder

    if not is_trained_model(folder := Path(model_folder(name, "masking"))):
        raise UserError(f"'{name}' is no trained classifier. Name a cell such as sms/mask.")
    if output is None or (output.exists() and (output.is_file() or any(output.iterdir()))):
        raise UserError("a model is written to a new or empty folder. Name one, with --output.")
    with atomic_folder(output) as draft:
        export_classifier(folder, draft)
    say(f"Wrote {output}. Give it texts as it was trained on them: `numbench rewrite` makes them.")


def examples() -> None:
    """Write a page of this workspace's test examples with each model's answer, to sort and filter.

    It quotes the corpora, so git ignores it.
    """
    from numbench.pipeline.examples import build_examples_page

    print(f"Open {build_examples_page()}")


def compare(
    a: Annotated[str, Argument(help=f"The reference. {_COMPARED}")],
    b: Annotated[str, Argument(help="What is compared with it.")],
    metric: Annotated[list[str] | None, Option(help="A metric to test; can be repeated.")] = None,
    fail_on_regression: Annotated[
        bool,
        Option(
            "--fail-on-regression",
            help="Exit with 1 if B is worse on a task or over all, or if a side lacks a task.",
        ),
    ] = False,
    decimal: DecimalMark = None,
    tolerance: Tolerance = 0,
    report: Report = None,
    as_json: AsJson = False,
) -> None:
    """Say whether B differs from A by more than noise."""
    from numbench import inference
    from numbench.inference.comparison import reasons_to_fail

    records = inference.compare(
        a, b, metrics=metric or [], report=report, decimal=decimal, tolerance=tolerance
    )
    if as_json:
        print_json(records)
    elif records:
        _print_comparison(records)
    else:
        print("No prediction differs.")
    if fail_on_regression and (reasons := reasons_to_fail(records)):
        say(f"The gate fails: {'; '.join(reasons)}.")
        raise Exit(1)


def _print_comparison(records: list[dict[str, Any]]) -> None:
    from numbench.inference.comparison import ALL
    from numbench.scoring.paired import LEVEL_WITHIN

    header = ["cell", "metric", "A", "B", "B - A", "95% interval", "corrected p", "seeds", "B is"]
    print_table(header, map(_comparison_row, records))
    notes = {
        ("cell", ALL): f"{ALL} is the mean over the tasks above, each of which weighs the same.",
        ("verdict", "level"): f"Level: the 90% interval lies within {LEVEL_WITHIN:g} points of 0.",
        ("compares", "models"): (
            "With one seed on a side, a row compares two models and not two methods: trained at "
            "another seed, the same method can come out better or worse."
        ),
    }
    if told := [x for (key, value), x in notes.items() if any(y[key] == value for y in records)]:
        print("", *told, sep="\n")


def _comparison_row(record: dict[str, Any]) -> list[str]:
    if record["verdict"] == "missing":
        lacks = f"not compared: {record['lacking']} lacks it"
        return [record["cell"], record["metric"] or "", *[""] * 6, lacks]
    a, b, effect, low, high, p = (
        "n/a" if record[key] is None else f"{record[key]:.4g}"
        for key in ("a", "b", "effect", "low", "high", "p_adjusted")
    )
    seeds = " and ".join(map(str, dict.fromkeys([record["seeds_a"], record["seeds_b"]])))
    verdict = "within noise" if record["verdict"] == "noise" else record["verdict"]
    return [record["cell"], record["metric"], a, b, effect, f"{low} to {high}", p, seeds, verdict]
