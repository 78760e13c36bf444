"""The GPU's step. `make gpu-check` runs this on a GPU; otherwise the CPU takes the same step."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers.small_tasks import (
    FAMILIES,
    TASKS,
    RecorderOnTheCpu,
    fetched,
    model_and_examples,
    padded_outputs,
)
from helpers.support import assert_close_weights, call
from safetensors.torch import load_file, save_file

from numbench.backends.device import choose_device, configure_process
from numbench.backends.masked.end_to_end import EndToEnd
from numbench.backends.masked.rows import FixedRows
from numbench.config.training import Training
from numbench.methods.cel import CrossEntropy
from numbench.training.checkpoints import Checkpoints
from numbench.training.fit import fit
from numbench.training.steps import Stepper
from numbench.training.trainables.encoder import EncoderTrainable

ON_A_GPU = os.environ["NUMBENCH_DEVICE"] == "cuda"
TRAINING = Training(learning_rate=1e-3, epochs=2, batch_size=12)


@pytest.fixture(autouse=True)
def as_on_a_gpu(monkeypatch):
    if ON_A_GPU:
        assert choose_device().type == "cuda"
        configure_process(TRAINING)
    else:
        monkeypatch.setenv("NUMBENCH_DEVICE", "cpu-as-gpu")
    monkeypatch.delenv("NUMBENCH_CUDA_GRAPHS", raising=False)


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    return {family: fetched(tmp_path_factory.mktemp(family), family) for family in FAMILIES}


def turn_graphs_on(monkeypatch):
    monkeypatch.setenv("NUMBENCH_CUDA_GRAPHS", "1")
    if not ON_A_GPU:
        monkeypatch.setattr("numbench.training.steps.graphs_are_on", lambda: True)
        monkeypatch.setattr("numbench.training.graphs.CudaRecorder", RecorderOnTheCpu)


def with_no_zero_weights(model):
    """A head that starts from zero would pass no gradient to the encoder."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter += 0.05 * torch.randn_like(parameter)
    return model


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {name: each.grad for name, each in model.named_parameters() if each.grad is not None}


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("task", TASKS)
def test_loss_and_gradients_equal_the_padded_models_in_float64(encoders, family, task, monkeypatch):
    model, examples = model_and_examples(encoders[family], task)
    with_no_zero_weights(model).to_device().double().eval()
    indices, device = np.arange(3, 14), choose_device()
    targets = int(examples.targets[indices].sum())
    layout = model.plan_layout([examples.lengths[indices]], targets + 5)
    assert isinstance(layout, FixedRows) and layout.rows < len(indices)
    batch = model.collate(examples, indices, layout).to(device)
    losses = model(batch)
    assert batch.counted.tolist() == [1] * targets + [0] * 5
    found = gradients(model, (losses * batch.counted).sum())

    padded = padded_outputs(model.encoder.body, examples.contents(indices))
    monkeypatch.setattr(model.encoder, "forward", lambda _: padded)
    expected = model(model.collate(examples, indices, EndToEnd()).to(device))
    # ModernBERT rotates its queries and keys in float32, whatever their type.
    close = dict.fromkeys(("atol", "rtol"), 1e-5 if family == "modernbert" else 1e-10)
    torch.testing.assert_close(losses[:targets], expected, **close)
    torch.testing.assert_close(found, gradients(model, expected.sum()), **close)
    assert model.encoder.table.weight.grad.abs().max() > 1e-3


@pytest.mark.parametrize("task", ["cel", "dexp", "hybrid", "labels", "questions"])
def test_predictions_are_those_of_the_cpus_layout(encoders, task):
    model, examples = model_and_examples(encoders["bert"], task)
    with_no_zero_weights(model).to_device().precision = "float32"
    if task not in ("labels", "questions"):
        examples.sequences = [(at, ordinals[:1]) for at, ordinals in examples.sequences]

    def median_and_masses(masks, _):
        found = model.method.distributions(masks)
        return [[x.quantile(0.5), x.probability(4), x.probability(9)] for x in found]

    def predict():
        if task == "labels":
            return model.map_sequences(examples, lambda batch: model.logits(batch).tolist())
        if task == "questions":
            return [span[1:] for span in model._best_spans(examples)]
        return model.map_masks(examples, median_and_masses)

    assert model.in_rows
    in_rows, model.in_rows = predict(), False
    np.testing.assert_allclose(in_rows, predict(), atol=1e-5)
    assert np.std(in_rows, axis=0).max() > 1e-3


def take_steps(encoder, task, training=TRAINING, watch=None, encoding=None):
    model, examples = model_and_examples(encoder, task, encoding)
    if watch:
        model.register_forward_pre_hook(lambda _, inputs: watch(*inputs))
    trainable = EncoderTrainable(model, examples, examples)
    steps = trainable.plan_steps(examples, training, seed=0)
    with trainable.on_device(training):
        stepper = Stepper(trainable, steps, training, seed=0)
        losses = torch.stack([stepper.take(number) for number in range(len(steps))])
    assert losses.isfinite().all()
    return stepper, model.state_dict() | {"losses": losses}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "task"), [*(("bert", x) for x in TASKS), *((x, "cel") for x in FAMILIES[1:])]
)
def test_graphs_change_no_result(encoders, family, task, monkeypatch):
    stepper, launched = take_steps(encoders[family], task)
    assert stepper.graphs is None
    turn_graphs_on(monkeypatch)
    stepper, replayed = take_steps(encoders[family], task)
    assert 1 < len(stepper.graphs) < len(stepper.steps) - 1
    torch.testing.assert_close(replayed, launched, atol=0, rtol=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "encoding"),
    [("cel", "scientific"), ("hybrid", "relative"), ("labels", "fone"), ("questions", "xval")],
)
def test_graphs_change_no_result_of_an_encoding(encoders, task, encoding, monkeypatch):
    _, launched = take_steps(encoders["bert"], task, encoding=encoding)
    turn_graphs_on(monkeypatch)
    stepper, replayed = take_steps(encoders["bert"], task, encoding=encoding)
    assert 1 <= len(stepper.graphs) < len(stepper.steps) - 1
    torch.testing.assert_close(replayed, launched, atol=0, rtol=0)


class ReadsTheHost(CrossEntropy):
    """As a user's method may: by NumPy, and across the batch."""

    def loss(self, masks, answers):
        return super().loss(masks, answers) * float(np.log1p(answers.values).mean())


def test_a_users_method_gets_no_spare_mask_and_no_graph(encoders, monkeypatch):
    turn_graphs_on(monkeypatch)
    seen = []
    stepper, _ = take_steps(encoders["bert"], f"{__name__}:ReadsTheHost", watch=seen.append)
    assert stepper.graphs is None and isinstance(stepper.trainable.layout, FixedRows)
    expected = [examples.targets[indices].sum() for examples, indices in stepper.steps]
    assert [len(batch.host["answers"]) for batch in seen] == expected


def test_running_out_of_memory_gives_up_graphs_and_then_splits(encoders, monkeypatch, capsys):
    def limit(batch):
        sizes.append(len(batch.ids))
        if len(sizes) > 1 and len(batch.ids) > 200:
            raise torch.OutOfMemoryError("CUDA")

    monkeypatch.setattr(torch.nn.Module, "train", lambda self, _=True: without_dropout(self))
    sizes, training = [], TRAINING.model_copy(update={"precision": "float32"})
    _, whole = take_steps(encoders["bert"], "hybrid", training)
    turn_graphs_on(monkeypatch)
    _, in_parts = take_steps(encoders["bert"], "hybrid", training, watch=limit)
    assert_close_weights(in_parts, whole)
    said = capsys.readouterr().err
    assert "without CUDA graphs" in said and "taken in 4 parts" in said


def without_dropout(model):
    for module in model.modules():
        module.training = False
    return model


@pytest.mark.skipif(not ON_A_GPU, reason="needs a GPU: make gpu-check")
@pytest.mark.parametrize("task", TASKS)
def test_the_host_never_waits_for_the_gpu(encoders, task):
    stepper, _ = take_steps(encoders["bert"], task)
    stepper = Stepper(stepper.trainable, stepper.steps, TRAINING, seed=0)
    stepper.take(0)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = stepper.take(1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()


def train_into(encoder, folder, killed_in_epoch=""):
    """The program of the processes below."""

    def validate_or_die(examples):
        epochs.append(validate(examples))
        if str(len(epochs)) == killed_in_epoch:
            os.kill(os.getpid(), signal.SIGKILL)
        return epochs[-1]

    training, epochs = TRAINING.model_copy(update={"epochs": 4}), []
    configure_process(training)
    model, examples = model_and_examples(Path(encoder), "labels")
    validate, model.validate = model.validate, validate_or_die
    trainable = EncoderTrainable(model, examples, examples)
    trainable.last_stretch = examples
    fit(trainable, training, 0, Checkpoints(Path(folder)))
    save_file({name: x.cpu() for name, x in model.state_dict().items()}, Path(folder, "weights"))


@pytest.mark.slow
def test_resuming_after_a_kill_gives_identical_weights(encoders, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("NUMBENCH_CHECKPOINT_SECONDS", "0")
    monkeypatch.setenv("NUMBENCH_CUDA_GRAPHS", "1")
    path = os.pathsep.join(sys.path)
    program = "import sys, test_gpu_step; test_gpu_step.train_into(*sys.argv[1:])"
    arguments = encoders["bert"], tmp_path / "broken"
    killed = call(sys.executable, "-c", program, *arguments, 2, check=False, PYTHONPATH=path)
    assert killed.returncode == -signal.SIGKILL, killed.stderr
    turn_graphs_on(monkeypatch)
    train_into(*arguments)
    assert "with CUDA graphs.\nResuming from step 8" in capsys.readouterr().err
    train_into(encoders["bert"], tmp_path / "unbroken")
    weights = (load_file(tmp_path / run / "weights") for run in ("broken", "unbroken"))
    torch.testing.assert_close(*weights, atol=0, rtol=0)
