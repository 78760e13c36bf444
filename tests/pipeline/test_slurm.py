"""Against the real Slurm of slurm.sh: `make test-slurm`."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import transformers
from helpers.hub_server import hub_server
from helpers.small_models import adapt, make_causal
from helpers.support import (
    ROOT,
    call,
    editing_params,
    environ,
    ready_to_train,
    replace_in,
    run_stage,
    shrink,
    wait_until,
)

pytestmark = pytest.mark.slurm
WEIGHTS = Path("models/prediction/animals/cel__small/seed0/weights.safetensors")
RUN = ("numbench", "run", "--jobs", "2", "--executor", "slurm", "--gpus", "0", "--partition")
STAGE = ("sh", ROOT / "stages/run.sh")
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo"}


@pytest.mark.parametrize("processes", ["1", "2"])
def test_a_preempted_job_resumes_and_ends_as_an_unbroken_one(here, encoder, processes):
    call("numbench", "init", ".")
    shrink(here, encoder)
    with editing_params() as params:
        params["prediction"]["training"]["epochs"] = 80
    refused = call(*RUN, "nowhere", check=False)
    assert refused.returncode == 2 and "Slurm refused the job" in refused.stderr
    often = environ(NUMBENCH_CHECKPOINT_SECONDS="1", **LOOPBACK)
    command = [*RUN, "test", "--processes", processes]
    run = subprocess.Popen(command, env=often, stderr=subprocess.PIPE, text=True)
    try:
        wait_until(lambda: list(Path(".scratch").glob("models/*/*/*/seed0/*/[0-9]*.pt")))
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
    arguments = ("train", "numerals", "animals", "cel", "small", "0")
    call(*STAGE, *arguments, NUMBENCH_PROCESSES=processes, **LOOPBACK)
    assert WEIGHTS.read_bytes() == resumed


def test_no_node_needs_the_network_to_evaluate(here, encoder, served):
    """A job tells the Hub's stand-in that it is one, through the user agent."""
    ready_to_train(here, encoder)
    base = transformers.AutoModelForCausalLM.from_pretrained(make_causal(here / "hub/base"))
    (here / "hub/base/pytorch_model.bin").write_text("Weights in a second format.")
    adapt(base, "hub/tuned")
    replace_in("hub/tuned/adapter_config.json", str(here / "hub/base"), "us/base")
    with editing_params() as params:
        params["prediction"]["models"] = {
            "tuned": {"model": "us/tuned", "limit": 2},
            "served": {"model": "any", "url": served.url, "limit": 2},
        }
    slurm = json.dumps({"partition": "test", "setup": ["export HF_HUB_USER_AGENT_ORIGIN=node"]})
    with hub_server(here / "hub") as hub:
        for name, is_a_job in (("tuned", True), ("served", False)):
            run_stage("prepare", "gaps", "animals", name)
            step = ("predict", "model", "animals", name)
            said = call(*STAGE, *step, NUMBENCH_SLURM=slurm, **hub.environment).stderr
            assert ("Slurm job" in said) == is_a_job
            run_stage("grade", "model", "animals", name)
            assert list(Path(f"predictions/prediction/animals/model-{name}").glob("*.parquet"))
    agents, paths = map(" ".join, zip(*hub.asked, strict=True))
    assert "origin/node" not in agents
    assert "/model.safetensors" in paths and "pytorch_model.bin" not in paths
