"""Run a workspace's stages side by side. DVC itself runs each, in one of `worker`'s jobs."""

import os
import queue
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from graphlib import TopologicalSorter
from itertools import cycle, islice

from numbench.io.errors import UserError, say
from numbench.pipeline.forks import folders
from numbench.pipeline.runners.dvc_lock import order_lock
from numbench.pipeline.runners.graph import Graph, open_stages, read_graph, with_followers
from numbench.pipeline.runners.lock import workspace_lock
from numbench.pipeline.runners.logs import failure_message, last_line, log_file, read_log
from numbench.pipeline.runners.worker import Worker, interrupt
from numbench.studies.registry import load_workspace

_HEARTBEAT = 30  # Seconds between two reports of the stages that are running.


def run_workspace(jobs: int, environment: Mapping[str, str], gpus: list[str]) -> None:
    """Run the current folder. `gpus` has each job's CUDA_VISIBLE_DEVICES, or is empty."""
    load_workspace()
    shared = {"NUMBENCH_PYTHON": sys.executable, **os.environ, **environment}
    shared[folders.OWNER] = str(os.getpid())
    if jobs > 1 and "NUMBENCH_SLURM" not in shared:
        shared.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // jobs)))
    slots = [shared | ({"CUDA_VISIBLE_DEVICES": gpus[n]} if gpus else {}) for n in range(jobs)]
    runner = _Runner(slots)
    with workspace_lock():
        graph, stale = read_graph(first="code")
        with closing(runner), ThreadPoolExecutor(jobs) as pool, runner.stopping_with_us():
            # Every stage follows `code`, and only its output tells which of them are stale.
            if "code" in stale:
                pool.submit(runner.run, "code").result()  # If it fails, it is still stale.
                graph, stale = read_graph()
            failed, finished = _schedule(graph, with_followers(graph, stale), runner, pool, jobs)
        order_lock(list(graph))
    if failed:
        reasons = "".join(
            f"\n  {name}: {failure_message(read_log(name))} (see {log_file(name)})"
            for name in failed
        )
        waiting = len(graph) - len(finished) - len(failed)
        raise UserError(f"{len(failed)} stages failed, and {waiting} wait for them:{reasons}")
    say("Every stage is up to date.")


def plan_workspace() -> list[str]:
    """Give a line for each stage that a run would look at, with its command. Nothing is run."""
    load_workspace()
    with open_stages() as (graph, stages):
        stale = {name for name, stage in stages.items() if stage.changed()}
        reached = with_followers(graph, stale)
        return [
            f"{name}{'' if name in stale else ', if its inputs change'}: {stage.cmd}"
            for name, stage in stages.items()
            if name in reached
        ]


def assign_gpus(jobs: int, per_job: int) -> list[str]:
    """Return each job's CUDA_VISIBLE_DEVICES. With more jobs than GPUs, they are shared."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
        try:
            visible = ",".join(subprocess.check_output(query, text=True).split())
        except (OSError, subprocess.CalledProcessError):
            return []
    if not (ids := list(filter(None, visible.split(",")))):
        return []
    if per_job > len(ids):
        raise UserError(f"--processes is {per_job}, but there are {len(ids)} GPUs. Lower it.")
    in_turn = cycle(ids)
    return [",".join(islice(in_turn, per_job)) for _ in range(jobs)]


def _schedule(
    graph: Graph,
    stale: set[str],
    runner: "_Runner",
    pool: ThreadPoolExecutor,
    jobs: int,
) -> tuple[list[str], list[str]]:
    """Run each stale stage once those before it are done. Return the failed and the finished."""
    order = TopologicalSorter(graph)
    order.prepare()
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
        # Seed 0 goes before the others, which take over its choice of a learning rate.
        ready.sort(key=lambda name: (name.startswith(("predict", "baselines")), name[-2:] != "-0"))
        while ready and len(running) < jobs:
            name = ready.pop(0)
            running[pool.submit(runner.run, name)] = name
        done, _ = wait(running, _HEARTBEAT, FIRST_COMPLETED)
        for name in running.values() if not done else []:
            say(f"  running {name}: {last_line(read_log(name))[:100]}")
        for future in done:
            name = running.pop(future)
            (finished if future.result() else failed).append(name)
            if future.result():
                order.done(name)
            outcome = f"done in {runner.seconds[name]:.0f} s" if future.result() else "FAILED"
            say(f"[{len(finished) + len(failed)}/{len(graph)}] {name}: {outcome}")
    return failed, finished


class _Runner:
    """Gives each stage to a job that is free. A job has an environment of its own."""

    def __init__(self, environments: list[dict[str, str]]) -> None:
        self.workers = [Worker(environment) for environment in environments]
        # The job that was used last goes first, so that no more are started than are needed.
        self.free: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in reversed(self.workers):
            self.free.put(worker)
        self.seconds: dict[str, float] = {}

    def run(self, name: str) -> bool:
        """Run one stage into its log, and return whether it succeeded."""
        worker, started = self.free.get(), time.monotonic()
        try:
            return worker.run(name)
        finally:
            self.seconds[name] = time.monotonic() - started
            self.free.put(worker)

    def close(self) -> None:
        """End the jobs, and the fork servers that their stages have started."""
        for worker in self.workers:
            worker.close()
        folders.stop_servers(os.getpid())

    @contextmanager
    def stopping_with_us(self) -> Iterator[None]:
        """Pass a signal to stop on to the stages, so that each saves a checkpoint."""
        # A background job ignores SIGINT, and without a handler here its stages would too.
        stops = (signal.SIGINT, signal.SIGTERM)
        before = {number: signal.signal(number, signal.default_int_handler) for number in stops}
        try:
            yield
        except KeyboardInterrupt:
            say("Stopping. Training saves a checkpoint, and the next run resumes from it.")
            for worker in self.workers:
                if (process := worker.process) and process.poll() is None:
                    interrupt(process.pid)
            raise
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
