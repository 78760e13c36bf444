"""The commands that make, run and upgrade a workspace."""

import json
import os
import shlex
import shutil
from contextlib import chdir
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from numbench.cli.options import Encoding, Group, Header, Label, Locale, Separator, SheetName, Text
from numbench.io.errors import UserError, say

Workspace = Annotated[Path, Argument(help="A folder with dvc.yaml and params.yaml.")]
_SLURM = "With --executor slurm: "


def init(
    folder: Annotated[Path, Argument(help="The new workspace.")],
    profile: Annotated[
        str,
        Option(
            help="root, demo, extended, base, paper, leaderboard, encodings, skills, problems, "
            "decoders or probes."
        ),
    ] = "root",
    data: Annotated[Path | None, Option(help="Your corpus, in place of the profile's.")] = None,
    text: Text = None,
    label: Label = None,
    encoding: Encoding = None,
    separator: Separator = None,
    sheet: SheetName = None,
    header: Header = None,
    group: Group = None,
    locale: Locale = None,
    split: Annotated[
        Literal["clustered", "grouped", "ordered", "given"] | None,
        Option(help="By default the file's own splits, or else near-duplicates stay together."),
    ] = None,
) -> None:
    """Make a git and DVC workspace. No file is overwritten."""
    from numbench.config.corpora import CorpusFile
    from numbench.pipeline.workspaces.create import create_workspace

    how = {
        "text": text,
        "label": label,
        "encoding": encoding,
        "separator": separator,
        "sheet": sheet,
        "header": header,
        "group": group,
        "locale": locale,
        "split": split,
    }
    given = {name: value for name, value in how.items() if value is not None}
    if data is None and given:
        raise UserError("the options that describe a file need --data. Name the file.")
    source = None if data is None else CorpusFile.model_validate({"path": str(data), **given})
    create_workspace(folder, profile, source)
    say(f"Made the workspace. Next: cd {shlex.quote(str(folder))} && dvc repro")


def run(
    workspace: Workspace = Path(),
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
    dry: Annotated[bool, Option("--dry", help="List the stale stages, and run nothing.")] = False,
) -> None:
    """Run independent stages side by side.

    It leaves dvc.lock as `dvc repro` would. A failed stage does not stop the others.
    """
    from numbench.pipeline.runners.local import assign_gpus, plan_workspace, run_workspace

    _require_workspace(workspace)
    if dry:
        with chdir(workspace):
            print("\n".join(plan_workspace()) or "Every stage is up to date.")
        return
    environment = {"NUMBENCH_PROCESSES": str(processes)} if processes > 1 else {}
    if mirror := os.environ.get("NUMBENCH_MIRROR"):
        environment["NUMBENCH_MIRROR"] = str(Path(mirror).absolute())
    if executor == "slurm":
        if shutil.which("sbatch") is None:
            raise UserError("sbatch is not on PATH. Run this on a node that can submit to Slurm.")
        options = {"partition": partition, "mem": memory, "cpus_per_task": cpus, "time": time}
        options["gpus_per_node"] = processes if gpus is None else gpus
        given = {name: value for name, value in options.items() if value}
        environment["NUMBENCH_SLURM"] = json.dumps(given)
    elif partition or memory or gpus is not None:
        raise UserError("--partition, --gpus and --memory need --executor slurm.")
    os.chdir(workspace)
    run_workspace(jobs, environment, assign_gpus(jobs, processes) if executor == "local" else [])


def upgrade(
    workspace: Workspace = Path(),
    dry: Annotated[
        bool, Option("--dry", help="Say what would happen, and change nothing.")
    ] = False,
) -> None:
    """Move a workspace to the installed version.

    It says what will go stale, and keeps your files and results. If interrupted, run it again.
    """
    from numbench.pipeline.workspaces.upgrade import upgrade_workspace

    _require_workspace(workspace)
    with chdir(workspace):
        upgrade_workspace(dry)


def _require_workspace(folder: Path) -> None:
    if not (folder / "dvc.yaml").is_file():
        raise UserError(f"{folder} has no dvc.yaml. Name a workspace, or run: numbench init DIR")
