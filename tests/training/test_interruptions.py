"""Real training processes: killed, starved of disk, doubled and spread."""

import os
import shutil
import signal
import subprocess
import time
from contextlib import chdir
from pathlib import Path

import pytest
from helpers.support import (
    ROOT,
    assert_close_weights,
    call,
    editing_params,
    environ,
    load,
    ready_to_train,
    run_stage,
)
from safetensors.torch import load_file

pytestmark = pytest.mark.slow

ARGUMENTS = ("train", "numerals", "animals", "cel", "small", "0")
TRAIN = ("sh", ROOT / "stages/run.sh", *ARGUMENTS)
MODEL = Path("models/prediction/animals/cel__small/seed0")
OFTEN = {"NUMBENCH_CHECKPOINT_SECONDS": "0"}
TWO = {"NUMBENCH_PROCESSES": "2", "NUMBENCH_DEVICE": "cpu"}  # It would take two GPUs.
TWO |= {"GLOO_SOCKET_IFNAME": "lo"} if os.uname().sysname == "Linux" else {}
# The second process runs out of memory in the middle of a backward pass.
SHORT_OF_MEMORY = """
import os, torch
from numbench.methods.cel import CrossEntropy

def fail(_):
    raise torch.OutOfMemoryError("CUDA")

class Short(CrossEntropy):
    def loss(self, masks, answers):
        if os.environ.get("RANK") == "1" and len(answers.values) > 50:
            masks.vectors.register_hook(fail)
        return super().loss(masks, answers)
"""


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, encoder):
    folder = ready_to_train(tmp_path_factory.mktemp("unbroken"), encoder)
    with chdir(folder):
        with editing_params() as params:
            params["prediction"]["training"]["epochs"] = 12
        run_stage(*ARGUMENTS)
    return folder


@pytest.fixture
def workspace(unbroken, here):
    shutil.copytree(unbroken, here, dirs_exist_ok=True)
    return (unbroken / MODEL / "weights.safetensors").read_bytes()


def checkpoints():
    """Not rglob, which enters the folders of files that are being written, and vanish."""
    return sorted(Path(".scratch").glob("models/*/*/*/seed0/*/[0-9]*.pt"))


def start_and_reach(step, **environment):
    environment = environ(**OFTEN, **environment)
    process = subprocess.Popen(TRAIN, env=environment, stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 120
    while not any(int(file.stem) >= step for file in checkpoints()):
        assert process.poll() is None and time.monotonic() < deadline, process.communicate()
        time.sleep(0.005)
    return process


def test_a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one(workspace):
    shutil.rmtree(MODEL)
    said = []
    for step, number in ((10, signal.SIGKILL), (40, signal.SIGTERM), (70, signal.SIGINT)):
        process = start_and_reach(step)
        process.send_signal(number)
        said.append(process.communicate()[1])
        assert process.returncode in (-number, 128 + number) and not MODEL.exists()
    assert all("Resuming from step" in each and "Stopped at step" in each for each in said[1:])
    newest = checkpoints()[-1]
    newest.write_bytes(newest.read_bytes()[:5000])
    last = call(*TRAIN).stderr
    assert "is damaged" in last and f"Resuming from step {int(newest.stem) - 1}" in last
    assert "Traceback" not in "".join([*said, last])
    assert (MODEL / "weights.safetensors").read_bytes() == workspace
    assert not checkpoints()


def test_a_second_trainer_is_refused_and_the_first_goes_on(workspace):
    first = start_and_reach(1)
    first.send_signal(signal.SIGSTOP)
    second = call(*TRAIN, check=False)
    first.send_signal(signal.SIGCONT)
    first.communicate()
    assert second.returncode == 2 and "another process is training" in second.stderr
    assert first.returncode == 0 and (MODEL / "weights.safetensors").read_bytes() == workspace


def test_a_disk_that_takes_no_more_leaves_the_earlier_model_whole(workspace):
    """A limit on file size stands in for the full disk: the write fails in the same place."""
    done = call("sh", "-c", 'ulimit -f 40; exec "$@"', "-", *TRAIN, check=False, **OFTEN)
    assert done.returncode == 2 and "If the disk is full" in done.stderr
    assert "Traceback" not in done.stderr and not list(Path().rglob("*.partial"))
    assert (MODEL / "weights.safetensors").read_bytes() == workspace


def test_a_loss_that_turns_nan_leaves_the_earlier_model_whole(workspace):
    with editing_params() as params:
        params["prediction"]["training"]["learning_rate"] = 1e30
    done = call(*TRAIN, check=False)
    assert done.returncode == 2 and "the loss became nan" in done.stderr
    assert (MODEL / "weights.safetensors").read_bytes() == workspace


def test_a_stage_never_looks_for_kernels_on_the_hub(workspace):
    """Only a GPU has any to fetch, so a method of our own reports whether they are in use."""
    Path("spy.py").write_text(
        "import gc, transformers\n"
        "from numbench.methods.cel import CrossEntropy\n"
        "class Spy(CrossEntropy):\n"
        "    def loss(self, *_):\n"
        "        found = [x for x in gc.get_objects() if type(x) is transformers.BertForMaskedLM]\n"
        "        raise SystemExit(f'kernels: {[x.use_kernels for x in found]}')\n"
    )
    with editing_params() as params:
        params["prediction"]["own_methods"] = {"spy": {"class": "spy:Spy", "code": "spy.py"}}
    command = ["spy" if each == "cel" else each for each in TRAIN]
    assert "kernels: [False]" in call(*command, check=False, USE_HUB_KERNELS="YES").stderr


def test_two_processes_take_the_same_steps_as_one_though_memory_runs_out(workspace, monkeypatch):
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    Path("short.py").write_text(SHORT_OF_MEMORY)
    config = Path("data/encoders/small/config.json")  # Each process draws its own dropout.
    config.write_text(config.read_text().replace('dropout_prob": 0.1', 'dropout_prob": 0.0'))
    count = load("predictions/prediction/animals/corpus.json")["examples"]["train"]
    with editing_params() as params:  # Odd batches, and a last one that leaves a process nothing.
        params["prediction"]["training"] |= {"epochs": 3, "batch_size": count - 1}
        params["prediction"]["training"]["learning_rate"] = 1e-3
        params["prediction"]["own_methods"] = {
            "short": {"class": "short:Short", "code": "short.py"}
        }
    run_stage(*ARGUMENTS)
    said = call(*["short" if each == "cel" else each for each in TRAIN], **TWO).stderr
    assert said.count("taken in 4 parts") == 1
    shared = load_file("models/prediction/animals/short__small/seed0/weights.safetensors")
    assert_close_weights(shared, load_file(MODEL / "weights.safetensors"))


def test_two_processes_stop_and_fail_as_one_does(workspace):
    process = start_and_reach(3, **TWO)
    process.terminate()
    said = process.communicate()[1]
    assert process.returncode == 128 + signal.SIGTERM and "Stopped at step" in said
    with editing_params() as params:
        params["prediction"]["training"]["learning_rates"] = [1e-3, 1e-4]
    failed = call(*TRAIN, check=False, **TWO)
    assert failed.returncode == 2 and "searched in one process" in failed.stderr
    assert "Traceback" not in said + failed.stderr
