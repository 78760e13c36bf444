"""Training in this process. test_interruptions.py has real ones."""

import math
import re
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from helpers.support import (
    append,
    assert_close_weights,
    copy_of_the_code,
    editing_params,
    load,
    ready_to_train,
    run_stage,
)
from safetensors.torch import load_file

from numbench.backends.masked.encoder import Encoder
from numbench.backends.masked.packed import FastDropout
from numbench.backends.trained.numerals import NumeralModel
from numbench.io import paths
from numbench.io.errors import UserError
from numbench.io.examples import read_split
from numbench.methods.common.retrieval import Datastore
from numbench.training.steps import Stepper

MODEL = Path("models/prediction/animals/cel__small")
VOCABULARY = Path("data/vocabularies/animals__small.json")
EXACT = {"learning_rate": 1e-3, "precision": "float32"}  # For comparing weights to four places.


@pytest.fixture
def train(here, encoder):
    ready_to_train(here, encoder)

    def run(seed=0, **settings):
        with editing_params() as params:
            params["prediction"]["methods"]["cel"] = {"epochs": 1} | settings
        run_stage("train", "numerals", "animals", "cel", "small", str(seed))
        return load_file(MODEL / f"seed{seed}/weights.safetensors")

    return run


def spy_on_forward(monkeypatch, watch):
    forward = NumeralModel.forward

    def watched(self, batch):
        watch(self, batch)
        return forward(self, batch)

    monkeypatch.setattr(NumeralModel, "forward", watched)


def test_the_seed_decides_the_weights(train):
    first, again, other = train(), train(), train(seed=1)
    torch.testing.assert_close(first, again, atol=0, rtol=0)
    assert not torch.equal(first["method.output.weight"], other["method.output.weight"])


def test_the_device_is_named_at_the_start(train, monkeypatch, capsys):
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    monkeypatch.setattr("numbench.backends.device.shutil", SimpleNamespace(which=str))
    train()
    said = capsys.readouterr().err
    assert re.search(r"Training on cpu \(.*threads: 1\), in float32.\nNo NVIDIA GPU is used", said)
    assert load(MODEL / "seed0/provenance.json")["precision"] == "float32"


def test_dropout_is_on_in_every_step(train, monkeypatch):
    modes = []
    spy_on_forward(monkeypatch, lambda model, _: modes.append(model.encoder.body.training))
    train(epochs=2)
    assert modes and all(modes)


def test_training_only_the_rows_in_use_changes_nothing(train, monkeypatch):
    trimmed = train(**EXACT)
    monkeypatch.setattr(Encoder, "training_only_rows", lambda *_: nullcontext())
    assert_close_weights(trimmed, train(**EXACT))


@pytest.mark.slow
@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("CUDA"), RuntimeError("DefaultCPUAllocator: can't allocate memory")],
)
def test_running_out_of_memory_splits_the_step_and_keeps_it(train, monkeypatch, capsys, error):
    def limit(_, batch):
        if len(batch.read) > 5:
            raise error

    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")  # test_gpu_step.py has the GPU's.
    monkeypatch.setattr(
        "numbench.backends.masked.packed.FastDropout", lambda _: FastDropout(active=False)
    )
    whole = train(**EXACT)
    spy_on_forward(monkeypatch, limit)
    assert_close_weights(train(**EXACT), whole)
    assert "taken in 4 parts" in capsys.readouterr().err


def test_mixed_precision_learns_and_keeps_values_exact(train, monkeypatch):
    kinds = set()

    def note(model, batch):
        model.encoder.body.encoder.layer[0].intermediate.register_forward_hook(
            lambda *passed: kinds.add(str(passed[2].dtype))
        )
        kinds.add(str(batch.host["answers"].dtype))

    spy_on_forward(monkeypatch, note)
    train(precision="bfloat16", epochs=7)
    assert kinds == {"torch.bfloat16", "float64"}
    assert load(MODEL / "seed0/provenance.json")["precision"] == "bfloat16"
    # 750 is not a bfloat16, and is a fifth of the answers.
    assert max(load(MODEL / "seed0/provenance.json")["validation"]) == 100


def test_an_edit_during_training_writes_no_model(train, monkeypatch):
    def edit(*_):
        with editing_params() as params:
            params["prediction"]["training"]["warmup"] = 0.5

    spy_on_forward(monkeypatch, edit)
    with pytest.raises(UserError, match=r"a setting of cel .* changed while"):
        train(batch_size=200)
    assert not MODEL.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("in_study", "in_corpus", "expected"),
    [(True, None, True), (False, True, True), (True, False, False)],
)
def test_training_on_validation_takes_further_steps(train, in_study, in_corpus, expected):
    with editing_params() as params:
        params["prediction"]["train_on_validation"] = in_study
        params["prediction"]["corpora"]["animals"]["train_on_validation"] = in_corpus
    run_stage("prepare", "vocabulary", "animals", "small")
    train()
    splits = ["train", "validation"] if expected else ["train"]
    counts = load("predictions/prediction/animals/corpus.json")["examples"]
    steps = sum(math.ceil(counts[split] / 16) for split in splits)
    assert load(MODEL / "seed0/provenance.json")["steps"] == steps
    trained = read_split(paths.examples_file("prediction", "animals"), *splits)["gold"].to_numpy()
    assert load(VOCABULARY)["mean_log"] == pytest.approx(np.log1p(trained).mean(), abs=1e-6)


def test_validation_is_scored_one_mask_at_a_time_and_trained_on_as_training_is(train, monkeypatch):
    with editing_params() as params:
        params["prediction"]["train_on_validation"] = True
    run_stage("prepare", "vocabulary", "animals", "small")
    asked, examples = [], NumeralModel.examples

    def watched(self, folder, split, masks_per_pass=1):
        asked.append((split, masks_per_pass))
        return examples(self, folder, split, masks_per_pass)

    monkeypatch.setattr(NumeralModel, "examples", watched)
    train(masks_per_pass=4)
    assert asked == [("train", 4), ("validation", 1), ("validation", 4)]


def break_off_after_a_checkpoint(train, monkeypatch):
    monkeypatch.setenv("NUMBENCH_CHECKPOINT_SECONDS", "0")
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(NumeralModel, "validate", lambda *_: 1 / 0)
        train()
    assert list(Path(".scratch").rglob("*.pt"))


@pytest.mark.slow
@pytest.mark.parametrize("change", ["parameter", "data", "code"])
def test_a_change_never_resumes_an_old_checkpoint(train, monkeypatch, capsys, here, change):
    code = copy_of_the_code(here / "copy")
    monkeypatch.setattr("numbench.steps.inputs.Code", lambda: code)
    break_off_after_a_checkpoint(train, monkeypatch)
    if change != "parameter":
        files = {"code": code.package / "training/fit.py", "data": VOCABULARY}
        append(files[change], "\nprint()\n" if change == "code" else "\n")
    train(**{"warmup": 0.1} if change == "parameter" else {})
    said = capsys.readouterr().err
    assert "old checkpoint is discarded" in said and "Resuming" not in said


def test_a_comment_keeps_the_checkpoint(train, monkeypatch, capsys, here):
    code = copy_of_the_code(here / "copy")
    monkeypatch.setattr("numbench.steps.inputs.Code", lambda: code)
    break_off_after_a_checkpoint(train, monkeypatch)
    append(code.package / "training/fit.py", "# A remark.\n")
    train()
    assert "Resuming from step" in capsys.readouterr().err


def test_the_mixture_is_tuned_before_training_on_validation(here, encoder, monkeypatch):
    ready_to_train(here, encoder, ["knn"])
    with editing_params() as params:
        params["prediction"] |= {"train_on_validation": True, "methods": {"knn": {"epochs": 1}}}
    run_stage("prepare", "vocabulary", "animals", "small")
    sizes = load("predictions/prediction/animals/corpus.json")["examples"]
    own, then = (-(-sizes[split] // 16) for split in ("train", "validation"))
    events, take, fill = [], Stepper.take, Datastore.fill

    def step(stepper, number):
        events.append("s")
        if len(events) == own + 4:  # Killed within the validation split, after one step of it.
            raise KeyboardInterrupt
        return take(stepper, number)

    monkeypatch.setenv("NUMBENCH_CHECKPOINT_SECONDS", "0")
    monkeypatch.setattr(Stepper, "take", step)
    monkeypatch.setattr(Datastore, "fill", lambda *x: (events.append("F"), fill(*x)))
    monkeypatch.setattr(Datastore, "tune", lambda x, *_: (events.append("T"), x.mixing.fill_(0.5)))
    with pytest.raises(KeyboardInterrupt):
        run_stage("train", "numerals", "animals", "knn", "small", "0")
    run_stage("train", "numerals", "animals", "knn", "small", "0")
    assert "".join(events) == "s" * own + "FT" + "s" * (then + 1) + "F"
    weights = load_file("models/prediction/animals/knn__small/seed0/weights.safetensors")
    assert weights["method.datastore.mixing"].tolist() == [0.5, 0.5]
