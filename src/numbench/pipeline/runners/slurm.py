"""Run one stage's command as a Slurm job, and wait for it. stages/run.sh calls this.

DVC stays on the submitting host, so only it touches dvc.lock. The workspace must be on a file
system that the nodes share.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import submitit

from numbench.io.errors import UserError, errors_as_messages, say
from numbench.io.paths import SCRATCH
from numbench.io.utf8 import use_utf8
from numbench.pipeline.runners.offline import prefetch

FOLDER = SCRATCH / "slurm"
_RESUBMISSIONS = 20
_POLL_SECONDS = 2
_STOPPED = (128 + signal.SIGTERM, 128 + signal.SIGUSR2, -signal.SIGTERM, -signal.SIGUSR2)
_ALIVE = ("PENDING", "CONFIGURING", "RUNNING", "COMPLETING", "SUSPENDED", "REQUEUE", "RESIZING")


class Stage(submitit.helpers.Checkpointable):
    """A job that runs one command. If Slurm takes the node, it is queued again and resumes."""

    process: "subprocess.Popen[bytes] | None" = None

    def __call__(self, command: list[str], folder: str) -> int:
        # torchrun and Accelerate would take the job's variables for a launch of their own.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("SLURM_", "PMI"))
        }
        told: list[int] = []
        signal.signal(signal.SIGTERM, lambda number, _: told.append(number))
        self.process = subprocess.Popen(command, cwd=folder, env=environment)
        status = self.process.wait()
        # A command that is stopped as it starts can fail in any way, so our own signal counts too.
        if status in _STOPPED or (status and told):
            time.sleep(600)  # Slurm is ending the job: leave no result for its next run to find.
        return status

    def checkpoint(self, *arguments: Any, **keywords: Any) -> submitit.helpers.DelayedSubmission:
        """Let training save its checkpoint, and ask for the job to be queued again."""
        if self.process is not None:
            self.process.terminate()
            # Popen.wait would block: this signal handler interrupted a call that holds its lock.
            with suppress(ChildProcessError):
                os.waitpid(self.process.pid, 0)
        return submitit.helpers.DelayedSubmission(Stage(), *arguments, **keywords)


def submit(command: list[str], options: dict[str, Any]) -> int:
    """Run a command as a job, wait for it, and return its exit status."""
    executor = submitit.SlurmExecutor(FOLDER / "%j", max_num_timeout=_RESUBMISSIONS)
    name = "-".join(["numbench", *command[-4:]])
    executor.update_parameters(job_name=Path(name).name, stderr_to_stdout=True, **options)
    try:
        job = executor.submit(Stage(), command, str(Path.cwd()))
    except submitit.core.utils.FailedJobError as error:
        reason = " ".join(str(error).split())
        raise UserError(
            f"Slurm refused the job ({reason}). Check the partition and GPUs."
        ) from None
    say(f"Slurm job {job.job_id}; its log is {job.paths.stdout}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while _is_alive(job.job_id):
            time.sleep(_POLL_SECONDS)
    except KeyboardInterrupt:
        job.cancel(check=False)
        raise
    say(job.stdout() or "")
    try:
        outcome, status = job._get_outcome_and_result()
    except submitit.core.utils.UncompletedJobError:
        outcome = "error"
    if outcome != "success":
        raise UserError(f"Slurm job {job.job_id} ended early. Run again: training resumes.")
    return int(status)


def _is_alive(job_id: str) -> bool:
    """Ask squeue whether the job goes on. submitit asks sacct, which many clusters lack."""
    query = ["squeue", "--noheader", "--format=%T", "--jobs", job_id]
    done = subprocess.run(query, capture_output=True, text=True)
    if done.returncode:  # The controller can be away for a moment.
        return "Invalid job id" not in done.stderr
    return done.stdout.strip().startswith(_ALIVE)


def main() -> None:
    use_utf8()
    with errors_as_messages():
        command = sys.argv[1:]
        script = next(at for at, word in enumerate(command) if word.endswith(".py"))
        place = prefetch(Path(command[script]).stem, *command[script + 1 :])
        if place == "this host":
            os.execvp(command[0], command)
        if place == "an offline node":
            os.environ["HF_HUB_OFFLINE"] = "1"  # The job inherits it.
        sys.exit(submit(command, json.loads(os.environ["NUMBENCH_SLURM"])))


if __name__ == "__main__":
    main()
