"""Show whether the working tree gives the same results as a commit, bit for bit.

Both versions run one small workspace side by side, each through its own dvc.yaml and stages. So
this script knows only what is released: parameters, stage names and stored formats. The steps and
plug-ins that agree are recorded as checked, so that their stages need not run again.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
from checked_changes import find_checked_changes, record_checked_changes
from tqdm import tqdm

# It sets a variable that the stages inherit, and that transformers reads before they start.
import numbench.backends  # noqa: F401
from numbench.steps.imports import CHECKED_CHANGES

CHECKOUT = Path(__file__).resolve().parents[1]
_RECORD = "src/numbench" / CHECKED_CHANGES
_CODE = ("src", "stages", "dvc.yaml", "corpora.yaml")
_EVERYTHING = ("prepare", "tables")  # `tables` needs every model.
# These steps read the published corpora, and so are not checked without them.
_NEED_THE_MIRROR = ("download_corpus", "prepare_corpus")
_RESULTS = {
    "prepared corpora": ["data/prepared/**/*.parquet"],
    "examples and vocabularies": [
        "data/examples/**/*.parquet",
        "data/decoders/*/examples.parquet",
        "data/vocabularies/*.json",
    ],
    "weights and training curves": ["models/**/*.safetensors", "models/**/curve.csv"],
    "predictions": ["predictions/**/*.parquet"],
    "metrics": ["metrics/**/*.json"],
    "verdicts": ["tables/claims.json"],
}


def export_commit(commit: str, target: Path) -> None:
    """Write the code of `commit` into `target`."""
    target.mkdir(exist_ok=True)
    command = ["git", "archive", "--end-of-options", commit, *_CODE]
    archive = subprocess.run(command, cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise SystemExit(f"error: git cannot export {commit}: {archive.stderr.decode().strip()}")
    subprocess.run(["tar", "-x"], cwd=target, input=archive.stdout, check=True)


def export_working_tree(target: Path) -> None:
    """Copy the code as it is now into `target`, so that it can be edited while this runs.

    The copy has no checked changes, so its run writes the exact fingerprints of this code.
    """
    target.mkdir(exist_ok=True)
    for name in _CODE:
        copy = shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copyfile
        copy(CHECKOUT / name, target / name)
    (target / _RECORD).write_text("{}\n")


def run_stages(workspace: Path, stages: Sequence[str], position: int = 0) -> None:
    """Run `dvc repro` on the CPU, with the code that lies in the workspace."""
    (workspace / ".dvc").mkdir(exist_ok=True)
    (workspace / ".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\n")
    (workspace / ".dvcignore").write_text("__pycache__\n")
    environment = {"NUMBENCH_PYTHON": sys.executable, "NUMBENCH_DEVICE": "cpu"}
    environment |= {"OMP_NUM_THREADS": "1", "NUMBENCH_KERNELS": "stock"}
    environment["NUMBENCH_CACHE"] = str(workspace.resolve() / ".cache")  # So no reply is reused.
    output = []
    with (
        subprocess.Popen(
            [sys.executable, "-u", "-P", str(CHECKOUT / "tools/forked_repro.py"), *stages],
            cwd=workspace,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as dvc,
        tqdm(desc=workspace.name, unit=" stages", position=position, mininterval=10) as progress,
    ):
        for line in dvc.stdout or []:
            output.append(line)
            progress.update(line.startswith("Running stage"))
    if dvc.returncode:
        raise SystemExit(f"error: the run of the {workspace.name} failed:\n{''.join(output[-25:])}")


def compare_results(before: Path, after: Path) -> list[str]:
    """Print how many files of each kind agree, and return those that do not.

    A JSON object can gain keys, and a table of predictions columns: neither moves a result.
    """
    differing, compared = [], 0
    for kind, patterns in _RESULTS.items():
        files = [file.relative_to(before) for glob in patterns for file in before.glob(glob)]
        changed = [str(file) for file in sorted(files) if not _agree(before / file, after / file)]
        print(f"{kind}: {len(files) - len(changed)} of {len(files)} files are the same")
        differing += changed
        compared += len(files)
    if not compared:
        raise SystemExit("error: these stages wrote no result to compare.")
    return differing


def _agree(before: Path, after: Path) -> bool:
    if not after.is_file():
        return False
    if before.read_bytes() == after.read_bytes():
        return True
    if before.suffix == ".json":
        then, now = (json.loads(file.read_bytes()) for file in (before, after))
        if isinstance(then, dict):
            then, now = [then], [now]
        pairs = zip(then, now, strict=False)
        return len(then) == len(now) and all(old.items() <= new.items() for old, new in pairs)
    if "predictions" in before.parts:  # By their values, since the file names its task too.
        return pq.read_table(before).to_pydict().items() <= pq.read_table(after).to_pydict().items()
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", help="what to compare the working tree with")
    parser.add_argument("--stages", nargs="+", default=_EVERYTHING, help="these DVC targets only")
    parser.add_argument("--keep", type=Path, help="a new folder to leave both runs in")
    arguments = parser.parse_args()
    has_mirror = bool(os.environ.get("NUMBENCH_MIRROR"))
    if not has_mirror:
        print("NUMBENCH_MIRROR is not set, so the readers of published corpora are not compared.")

    from trial_workspace import serving_trial_model, write_trial_workspace  # Takes seconds.

    with tempfile.TemporaryDirectory() as scratch, serving_trial_model() as url:
        home = arguments.keep or Path(scratch)
        home.mkdir(parents=True, exist_ok=True)
        before, after = home / "commit", home / "working tree"
        export_commit(arguments.commit, before)
        write_trial_workspace(before, has_mirror, url)
        shutil.copytree(before, after, ignore=shutil.ignore_patterns(*_CODE))
        export_working_tree(after)
        with ThreadPoolExecutor() as pool:
            list(pool.map(run_stages, [before, after], [arguments.stages] * 2, range(2)))
        differing = compare_results(before, after)
        changes = find_checked_changes(before, after, () if has_mirror else _NEED_THE_MIRROR)
    record_checked_changes(changes, CHECKOUT / _RECORD)
    if differing:
        raise SystemExit("\n  ".join([f"These differ from {arguments.commit}:", *differing]))
    print(f"The working tree gives the same results as {arguments.commit}.")


if __name__ == "__main__":
    main()
