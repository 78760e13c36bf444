"""The commands that make a workspace or work in one."""

import json
import os
import shlex
import shutil
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from numbench.cli.options import (
    AsJson,
    DecimalMark,
    Encoding,
    Label,
    Separator,
    SheetName,
    Text,
    print_json,
    print_table,
)
from numbench.common.errors import UserError, say, suggest

_SLURM = "With --executor slurm: "
_COMPARED = "A cell such as ft/cel, a prediction file, a git revision, or `workspace`."


def init(
    folder: Annotated[Path, Argument(help="The new workspace.")],
    profile: Annotated[str, Option(help="root, demo, extended, base or paper.")] = "root",
    data: Annotated[Path | None, Option(help="Your corpus, in place of the profile's.")] = None,
    text: Text = None,
    label: Label = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
) -> None:
    """Make a git and DVC workspace. No file is overwritten."""
    from numbench.corpora.settings import CorpusFile
    from numbench.workspace.create import create_workspace

    how = {
        "text": text,
        "label": label,
        "encoding": encoding,
        "separator": separator,
        "sheet": sheet,
    }
    if data is None and any(how.values()):
        raise UserError("the options that describe a file need --data. Name the file.")
    source = None if data is None else CorpusFile.model_validate({"path": str(data), **how})
    create_workspace(folder, profile, source)
    say(f"Made the workspace. Next: cd {shlex.quote(str(folder))} && dvc repro")


def run(
    workspace: Annotated[Path, Argument(help="A folder with dvc.yaml and params.yaml.")] = Path(),
    jobs: Annotated[int, Option("--jobs", "-j", min=1, help="Stages at once, one GPU each.")] = 1,
    processes: Annotated[int, Option(min=1, help="Processes, or GPUs, in one training stage.")] = 1,
    executor: Annotated[Literal["local", "slurm"], Option(help="Where models run.")] = "local",
    partition: Annotated[str | None, Option(help=_SLURM + "the partition.")] = None,
    gpus: Annotated[
        int | None, Option(min=0, help=_SLURM + "GPUs a job; else --processes.")
    ] = None,
    cpus: Annotated[int, Option(min=1, help=_SLURM + "CPUs a job.")] = 1,
    memory: Annotated[str | None, Option(help=_SLURM + "memory a job, such as 16G.")] = None,
    time: Annotated[int, Option(min=3, help=_SLURM + "minutes, then the job is requeued.")] = 240,
) -> None:
    """Run independent stages side by side.

    It leaves dvc.lock as `dvc repro` would. A failed stage does not stop the others.
    """
    from numbench.workspace.run import assign_gpus, run_workspace

    if not (workspace / "dvc.yaml").is_file():
        raise UserError(f"{workspace} has no dvc.yaml. Name a workspace, or run: numbench init DIR")
    environment = {"NUMBENCH_PROCESSES": str(processes)} if processes > 1 else {}
    if mirror := os.environ.get("NUMBENCH_MIRROR"):
        environment["NUMBENCH_MIRROR"] = str(Path(mirror).absolute())
    if executor == "slurm":
        if shutil.which("sbatch") is None:
            raise UserError("sbatch is not on PATH. Run this on a node that can submit to Slurm.")
        options = {"partition": partition, "mem": memory, "cpus_per_task": cpus, "time": time}
        options["gpus_per_node"] = processes if gpus is None else gpus
        environment["NUMBENCH_SLURM"] = json.dumps({k: v for k, v in options.items() if v})
    elif partition or memory or gpus is not None:
        raise UserError("--partition, --gpus and --memory need --executor slurm.")
    os.chdir(workspace)
    run_workspace(jobs, environment, assign_gpus(jobs, processes) if executor == "local" else [])


def export(
    corpus: Annotated[str, Argument(help="A corpus of this workspace, such as ft.")],
    output: Annotated[Path | None, Option("--output", "-o", help="A .jsonl or .csv file.")] = None,
    study: Annotated[
        Literal["prediction", "masking"] | None, Option(help="Needed if the corpus is in both.")
    ] = None,
    arm: Annotated[str, Option(help="The masking study's text: num, mask, ...")] = "num",
) -> None:
    """Write test examples for a model that runs elsewhere.

    They have ids and no answers. Without --output, they are printed as JSON Lines.
    """
    from numbench.workspace.export import export_examples, write_examples
    from numbench.workspace.params import load_params

    params = load_params()
    studies = [study] if study else ["prediction", "masking"]
    known = [name for each in studies for name in params.corpora_of(each)]
    if corpus not in known:
        raise UserError(f"'{corpus}' is not a corpus here. {suggest(corpus, dict.fromkeys(known))}")
    if known.count(corpus) > 1:
        raise UserError(f"{corpus} is in both studies. Add --study prediction or --study masking.")
    if arm not in params.masking.test_arms:
        raise UserError(
            f"--arm: '{arm}' is not a test arm. {suggest(arm, params.masking.test_arms)}"
        )
    if output and output.suffix.lower() not in (".jsonl", ".csv"):
        raise UserError(f"--output: {output} must end in .jsonl or .csv.")
    chosen = next(each for each in studies if corpus in params.corpora_of(each))
    examples = export_examples(chosen, corpus, arm)
    if output:
        write_examples(examples, output)
        say(f"Wrote {len(examples):,} examples to {output}.")
    else:
        print("\n".join(map(json.dumps, examples)))


def compare(
    a: Annotated[str, Argument(help=f"The reference. {_COMPARED}")],
    b: Annotated[str, Argument(help="What is compared with it.")],
    metric: Annotated[list[str] | None, Option(help="A metric to test; can be repeated.")] = None,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit with 1 if B is significantly worse.")
    ] = False,
    decimal: DecimalMark = None,
    as_json: AsJson = False,
) -> None:
    """Say whether B differs from A by more than noise."""
    from numbench.workspace.compare import compare as compare_models

    records = compare_models(a, b, metric or [], decimal)
    if as_json:
        print_json(records)
    elif records:
        header = ["cell", "metric", "A", "B", "B - A", "95% interval", "corrected p", "B is"]
        print_table(header, map(_comparison_row, records))
    else:
        print("No prediction differs.")
    if fail_on_regression and any(record["verdict"] == "worse" for record in records):
        raise Exit(1)


def _comparison_row(record: dict[str, Any]) -> list[str]:
    a, b, effect, low, high, p = (
        "n/a" if record[key] is None else f"{record[key]:.4g}"
        for key in ("a", "b", "effect", "low", "high", "p_adjusted")
    )
    verdict = "within noise" if record["verdict"] == "noise" else record["verdict"]
    return [record["cell"], record["metric"], a, b, effect, f"{low} to {high}", p, verdict]
