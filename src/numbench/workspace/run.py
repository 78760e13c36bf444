"""Run a workspace's stages side by side. DVC itself runs each, so dvc.lock is what it would be."""

import os
import queue
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from graphlib import TopologicalSorter
from pathlib import Path

from numbench.common.errors import UserError, say
from numbench.common.files import write_text
from numbench.workspace.params import load_params

LOGS = Path(".scratch/logs")
_HEARTBEAT = 30  # Seconds between two reports of the stages that are running.


def run_workspace(jobs: int, environment: Mapping[str, str], gpus: list[str]) -> None:
    """In the current folder. `gpus` has each job's CUDA_VISIBLE_DEVICES, or is empty."""
    load_params()
    graph, stale = _read_graph()
    shared = {"NUMBENCH_PYTHON": sys.executable, **os.environ, **environment}
    if jobs > 1 and "NUMBENCH_SLURM" not in shared:
        shared.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // jobs)))
    slots = [shared | ({"CUDA_VISIBLE_DEVICES": gpus[n]} if gpus else {}) for n in range(jobs)]
    runner = _Runner(slots)
    with ThreadPoolExecutor(jobs) as pool, runner.stopping_with_us():
        failed, finished = _schedule(graph, stale, runner, pool, jobs)
    _order_lock(list(graph))
    if failed:
        reasons = "".join(f"\n  {name}: {_reason(name)} (see {_log(name)})" for name in failed)
        waiting = len(graph) - len(finished) - len(failed)
        raise UserError(f"{len(failed)} stages failed, and {waiting} wait for them:{reasons}")
    say("Every stage is up to date.")


def assign_gpus(jobs: int, each: int) -> list[str]:
    """With more jobs than GPUs, they are shared."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        try:
            visible = ",".join(subprocess.check_output(query, text=True).split())
        except (OSError, subprocess.CalledProcessError):
            return []
    if not (ids := list(filter(None, visible.split(",")))):
        return []
    if each > len(ids):
        raise UserError(f"--processes is {each}, but there are {len(ids)} GPUs. Lower it.")
    return [",".join(ids[(job * each + n) % len(ids)] for n in range(each)) for job in range(jobs)]


def _read_graph() -> tuple[dict[str, list[str]], set[str]]:
    """What each stage waits for, in the order that `dvc repro` takes, and the stale stages."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo
    from dvc.repo.reproduce import plan_repro

    try:
        with Repo(_wait_for_lock=True) as repo, repo.lock:
            graph = repo.index.graph
            stages = plan_repro(graph, list(repo.stage.collect("dvc.yaml")))
            needs = {each.addressing: [x.addressing for x in graph[each]] for each in stages}
            return needs, {each.addressing for each in stages if each.changed()}
    except DvcException as error:
        raise UserError(f"DVC cannot read this workspace: {error}") from None


def _schedule(
    graph: dict[str, list[str]],
    stale: set[str],
    runner: "_Runner",
    pool: ThreadPoolExecutor,
    jobs: int,
) -> tuple[list[str], list[str]]:
    order = TopologicalSorter(graph)
    order.prepare()
    # DVC decides whether these have changed after all. The output of `validate` never changes.
    for name, needs in graph.items():
        stale |= {name} if stale.intersection(needs) - {"validate"} else set()
    running: dict[Future[bool], str] = {}
    ready: list[str] = []
    failed: list[str] = []
    finished: list[str] = []
    while (ready := ready + list(order.get_ready())) or running:
        if current := [name for name in ready if name not in stale]:
            order.done(*current)
            finished += current
            ready = [name for name in ready if name in stale]
            continue
        # Training is the longest, so it goes first and the short stages fill the gaps.
        ready.sort(key=lambda name: name.startswith(("predict", "baselines")))
        while ready and len(running) < jobs:
            name = ready.pop(0)
            running[pool.submit(runner.run, name)] = name
        done, _ = wait(running, _HEARTBEAT, FIRST_COMPLETED)
        for name in running.values() if not done else []:
            say(f"  running {name}: {_last_line(name)}")
        for future in done:
            name = running.pop(future)
            (finished if future.result() else failed).append(name)
            if future.result():
                order.done(name)
            outcome = f"done in {runner.seconds[name]:.0f} s" if future.result() else "FAILED"
            say(f"[{len(finished) + len(failed)}/{len(graph)}] {name}: {outcome}")
    return failed, finished


class _Runner:
    def __init__(self, environments: list[dict[str, str]]) -> None:
        self.free: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        for environment in environments:
            self.free.put(environment)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.seconds: dict[str, float] = {}

    def run(self, name: str) -> bool:
        environment, started = self.free.get(), time.monotonic()
        command = [sys.executable, "-m", "dvc", "--wait-for-lock", "repro", "--single-item", name]
        LOGS.mkdir(parents=True, exist_ok=True)
        try:
            with _log(name).open("wb") as log:
                streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                process = subprocess.Popen(command, env=environment, **streams)  # type: ignore[call-overload]
                self.processes[name] = process
                return process.wait() == 0
        finally:
            self.seconds[name] = time.monotonic() - started
            self.free.put(environment)

    @contextmanager
    def stopping_with_us(self) -> Iterator[None]:
        """If we alone are told to stop, the stages are too, so that each saves its checkpoint."""
        import psutil

        # A background job ignores SIGINT, and without a handler here its stages would too.
        stops = (signal.SIGINT, signal.SIGTERM)
        before = {number: signal.signal(number, signal.default_int_handler) for number in stops}
        try:
            yield
        except KeyboardInterrupt:
            say("Stopping. Training saves a checkpoint, and the next run resumes from it.")
            for process in [each for each in self.processes.values() if each.poll() is None]:
                with suppress(psutil.Error):
                    for each in [process, *psutil.Process(process.pid).children(True)]:
                        with suppress(psutil.NoSuchProcess):
                            each.send_signal(signal.SIGINT)
            raise
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _order_lock(names: list[str]) -> None:
    """Entries are added as stages end. Put them in the order that `dvc repro` would have."""
    lock = Path("dvc.lock")
    text = lock.read_text(encoding="utf-8") if lock.exists() else ""
    head, *entries = re.split(r"(?m)^(?=  \S)", text)
    place = {name: at for at, name in enumerate(names)}
    entries.sort(key=lambda entry: place.get(entry.split(":")[0].strip(), len(place)))
    if (ordered := head + "".join(entries)) != text:
        write_text(lock, ordered)


def _log(name: str) -> Path:
    return LOGS / f"{name}.log"


def _lines(name: str) -> list[str]:
    text = _log(name).read_text(errors="replace") if _log(name).exists() else ""
    return [line.strip() for line in text.splitlines() if line.strip()] or [""]


def _last_line(name: str) -> str:
    return _lines(name)[-1][:100]


def _reason(name: str) -> str:
    ours = [line.removeprefix("error: ") for line in _lines(name) if line.startswith("error: ")]
    return ours[0] if ours else _lines(name)[-1]
