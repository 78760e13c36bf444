"""Time and memory of prepare, mask and vocab on generated titles in Numeracy-600K's layout."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import chdir
from pathlib import Path

from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.files import write_json

ROOT = Path(__file__).resolve().parents[1]
MIRROR = os.environ.get("NUMBENCH_MIRROR") and Path(os.environ["NUMBENCH_MIRROR"]).absolute()
_WORDS = (
    "best new city tips review season week home guide top holiday local game for the in".split()
)
# A small parent, since a child's peak memory starts from its parent's.
_MEASURED = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run_stage(*arguments: str) -> float:
    """Run a stage as DVC would, and return its peak memory in MB."""
    command = [sys.executable, "-c", _MEASURED, "sh", str(ROOT / "stages/run.sh"), *arguments]
    environment = {"NUMBENCH_PYTHON": sys.executable, "NUMBENCH_MIRROR": str(MIRROR or "")}
    done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise UserError(f"the stage `{' '.join(arguments)}` failed.")
    return int(done.stdout) / 1024


def write_titles(count: int) -> None:
    draw = random.Random(0)
    folder = paths.raw("at")
    (folder / "titles").mkdir(parents=True)
    with (
        zipfile.ZipFile(folder / "titles/titles.zip", "w") as archive,
        archive.open("t.json", "w") as file,
    ):
        for index in range(count):
            numerals = [
                str(int(draw.lognormvariate(3, 2))) for _ in range(draw.choice([1, 1, 1, 2]))
            ]
            words = draw.choices(_WORDS, k=11) + numerals
            draw.shuffle(words)
            record = json.dumps({"id": index, "title": " ".join(words), "number": numerals[0]})
            file.write(f"{',' if index else '['}{record}".encode())
        file.write(b"]")
    source = {
        "reader": "numeracy600k",
        "credit": "",
        "licence": "",
        "files": [{"name": "titles.zip"}],
    }
    write_json(folder / "sources.json", {"titles": source})


def measure_scale(encoder: Path, rehearsal: bool) -> dict[str, float]:
    figures = {}
    for count in (300,) if rehearsal else (60_000, 600_000):
        with tempfile.TemporaryDirectory() as workspace, chdir(workspace):
            Path("params.yaml").write_bytes((ROOT / "profiles/paper/params.yaml").read_bytes())
            write_titles(count)
            paths.encoder("bert").parent.mkdir()
            paths.encoder("bert").symlink_to(encoder)
            started = time.perf_counter()
            stages = "prepare corpus at", "mask numerals at", "prepare vocabulary at bert"
            figures[f"titles_{count}_peak_mb"] = round(
                max(run_stage(*stage.split()) for stage in stages)
            )
            figures[f"titles_{count}_seconds"] = round(time.perf_counter() - started)
    return dict(figures)
