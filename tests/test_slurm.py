"""Against the real Slurm of slurm.sh: `make test-slurm`."""

import shutil
import subprocess
import time
from pathlib import Path

import pytest
from support import call, editing_params, environ, run_stage, shrink

pytestmark = pytest.mark.slurm
WEIGHTS = Path("models/prediction/animals/cel__small/seed0/weights.safetensors")
RUN = ("numbench", "run", "--jobs", "2", "--executor", "slurm", "--gpus", "0", "--partition")


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_preempted_job_resumes_and_ends_as_an_unbroken_one(here, encoder):
    call("numbench", "init", ".")
    shrink(here, encoder)
    with editing_params() as params:
        params["prediction"]["training"]["epochs"] = 80
    refused = call(*RUN, "nowhere", check=False)
    assert refused.returncode == 2 and "Slurm refused the job" in refused.stderr
    often = environ(NUMBENCH_CHECKPOINT_SECONDS="1")
    run = subprocess.Popen([*RUN, "test"], env=often, stderr=subprocess.PIPE, text=True)
    try:
        wait_until(lambda: list(Path(".scratch").rglob("[0-9]*.pt")))
        job = call("squeue", "--noheader", "--format=%i").stdout.strip()
        call("sbatch", "--wait", "--partition=urgent", "-c2", "-o/dev/null", "--wrap=true")
        assert "Restarts=1" in call("scontrol", "show", "job", job).stdout
        said = run.communicate(timeout=600)[1]
    finally:
        run.terminate()
    assert run.returncode == 0, said
    log = next(Path(".scratch/slurm").glob(f"{job}/*log.out")).read_text()
    assert "Resuming from step" in log and Path("report.html").exists()
    assert "Running stage" not in call("dvc", "repro").stdout
    resumed = WEIGHTS.read_bytes()
    shutil.rmtree(WEIGHTS.parent)
    run_stage("train", "numerals", "animals", "cel", "small", "0")
    assert WEIGHTS.read_bytes() == resumed
