"""Peak memory and time of `stats` and `init` on large generated files, under a cap of 3 GB."""

import argparse
import csv
import json
import random
import resource
import string
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from xopen import xopen

from numbench.io.errors import UserError, errors_as_messages, say

_CAP = 3 * 2**30  # Of the address space, as `ulimit -v` sets it.
_MB = 2**20
# Each file's words in a text, and the commands that it is given to.
FILES = {
    "paragraphs.txt.gz": (100, ["stats", "init"]),
    "messages.csv": (15, ["stats", "init"]),
    "messages.json": (15, ["stats"]),
}
_MEASURED = (
    "import atexit, sys; from numbench.cli.main import main; "
    "atexit.register(lambda: print(open('/proc/self/status').read())); main()"
)


def texts(words: int) -> Iterator[str]:
    """Distinct texts without end. Their emoji makes Python hold a character in four bytes."""
    draw = random.Random(0)
    known = [
        "".join(draw.choices(string.ascii_lowercase, k=draw.randint(2, 9))) for _ in range(30_000)
    ]
    while True:
        chosen = draw.choices(known, k=words)
        chosen[::12] = [str(int(draw.lognormvariate(4, 2))) for _ in chosen[::12]]
        yield " ".join(chosen) + " 🙂" * (draw.random() < 0.1)


def write_rows(stream: TextIO, name: str, size: int) -> None:
    """Write about `size` bytes, in the format that the name says."""
    written, table = 0, csv.writer(stream)
    stream.write({".csv": "text,label\n", ".json": "["}.get(Path(name).suffix, ""))
    for at, text in enumerate(texts(FILES[name][0])):
        label = ("ham", "spam")[at % 2]
        if name.endswith(".csv"):
            written += table.writerow([text, label])
        elif name.endswith(".json"):
            written += stream.write("," * bool(at) + json.dumps({"text": text, "label": label}))
        else:
            written += stream.write(text + "\n")
        if written >= size:
            break
    stream.write("]" * name.endswith(".json"))


def measure(arguments: list[str], folder: str) -> dict[str, Any]:
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, *arguments],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (_CAP, _CAP)),
    )
    if done.returncode:
        raise UserError(f"`numbench {' '.join(arguments)}` failed: {done.stderr[-500:]}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return {
        "peak_mb": int(done.stdout.rpartition("VmHWM:")[2].split()[0]) // 1024,
        "cpu_seconds": round(sum(after[:2]) - sum(before[:2])),
        "seconds": round(time.perf_counter() - started),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mb", type=float, default=200, help="of each file, unpacked")
    size = parser.parse_args().mb
    results: dict[str, dict[str, Any]] = {}
    for name, (_, commands) in FILES.items():
        with tempfile.TemporaryDirectory() as folder:
            with xopen(Path(folder, name), "w", encoding="utf-8", threads=0) as stream:
                write_rows(stream, name, round(size * _MB))
            for command in commands:
                arguments = (
                    ["init", "study", "--data", name] if command == "init" else [command, name]
                )
                results[f"{command} {name}"] = measure(arguments, folder)
                say(f"{command} {name}: {results[f'{command} {name}']}")
    allowed = 3 * size + 500
    print(json.dumps({"unpacked_mb": size, "allowed_mb": allowed, "runs": results}, indent=1))
    if over := [run for run, figures in results.items() if figures["peak_mb"] > allowed]:
        raise UserError(f"more than {allowed} MB were taken by {', '.join(over)}.")


if __name__ == "__main__":
    with errors_as_messages():
        main()
