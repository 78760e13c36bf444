"""One job of `numbench run`: a process that has DVC reproduce the stages that it is sent.

It does for a stage what `dvc repro --single-item` does. But that would start DVC, parse dvc.yaml,
and parse dvc.lock twice for every stage, which takes longer than many a stage.
"""

import gc
import logging
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import dvc.lock
import psutil
from dvc.dvcfile import PROJECT_FILE, ProjectFile
from dvc.exceptions import ReproductionError
from dvc.repo import Repo, lock_repo

from numbench.io.paths import PARAMS
from numbench.pipeline.runners.dvc_lock import record_stage
from numbench.pipeline.runners.logs import log_file

_DONE, _FAILED = b"done\n", b"failed\n"
# With the run's own import path, as multiprocessing would start it.
_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as worker; worker.main()"


class Worker:
    """The run's handle on one job. Its process is started when it is needed."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self.process: subprocess.Popen[bytes] | None = None

    def run(self, name: str) -> bool:
        """Reproduce one stage into its log, and return whether it succeeded."""
        log_file(name).parent.mkdir(parents=True, exist_ok=True)
        with log_file(name).open("wb") as log:
            if self.process is None:
                self.process = subprocess.Popen(
                    [sys.executable, "-c", _START, *sys.path],
                    bufsize=0,
                    env=self.environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                )
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{name}\n".encode())
        answer = self.process.stdout.readline()
        if not answer:  # It was killed. The next stage gets a new one.
            status = self.process.wait()
            with log_file(name).open("a") as note:
                note.write(f"\nthe process that ran DVC for it ended with status {status}.\n")
            self.close()
        return answer == _DONE

    def close(self) -> None:
        """End the process, and wait for it."""
        if self.process is not None:
            self.process.communicate()
            self.process = None


def interrupt(pid: int) -> None:
    """Send SIGINT to a process and all below it, as Ctrl-C would."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.send_signal(signal.SIGINT)


class _Stages:
    """The workspace's stages. They are read once, and again after an edit to what defines them."""

    def __init__(self) -> None:
        self.read_from: list[bytes] = []
        self.stages: Any = None
        self.repo: Any = None

    def reproduce(self, name: str) -> None:
        """Run a stage if it is stale, and record it in dvc.lock."""
        definition = [Path(PROJECT_FILE).read_bytes(), PARAMS.read_bytes()]
        self.repo = self.repo or Repo(_wait_for_lock=True)
        # DVC lets go of its lock while the stage's command runs.
        with lock_repo(self.repo), self.repo.scm_context(quiet=True):
            if definition != self.read_from:
                self.stages = ProjectFile(self.repo, PROJECT_FILE).stages
                self.read_from = definition
                gc.freeze()
            stage = self.stages[name]
            if stage.reproduce():
                record_stage(stage)


def main() -> None:
    """Reproduce each stage that is named on standard input, and answer on standard output."""
    # The stages' commands inherit the standard streams, so the run's pipes are moved elsewhere.
    requests, answers = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # DVC tries a taken lock six times in this many seconds. A job holds it for less than one try.
    dvc.lock.DEFAULT_TIMEOUT = 0.06
    names: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, names), daemon=True).start()
    stages = _Stages()
    with suppress(KeyboardInterrupt, BrokenPipeError):
        while name := names.get():
            _write_to(log_file(name))
            sys.argv = ["numbench", "run", name]  # DVC shows it to whoever waits for this stage.
            os.write(answers, _DONE if _succeeds(stages, name) else _FAILED)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _listen(requests: int, names: "queue.SimpleQueue[str | None]") -> None:
    """Queue the stages' names. When the run ends, even by SIGKILL, stop what is still running."""
    for line in os.fdopen(requests, "rb"):
        names.put(line.decode().removesuffix("\n"))
    interrupt(os.getpid())
    names.put(None)


def _write_to(log: Path) -> None:
    """Send this process's output, and that of the commands it starts, to a file."""
    sys.stdout.flush()
    with log.open("ab") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)


def _succeeds(stages: _Stages, name: str) -> bool:
    """Reproduce a stage, or log in DVC's words why that failed."""
    try:
        stages.reproduce(name)
    except Exception as cause:
        error = ReproductionError(f"failed to reproduce '{name}'")
        error.__cause__ = cause
        logging.getLogger("dvc").error("", exc_info=error)
        return False
    return True
