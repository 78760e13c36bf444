"""A decoder's step. `make gpu-check` runs this on a GPU; otherwise the CPU takes the same step."""

import os
import signal

import numpy as np
import pytest
import torch
from helpers.small_decoders import METHODS, SUMS, first_step, job_of, trainable_of
from helpers.small_models import make_causal
from hypothesis import given
from hypothesis import strategies as st

from numbench.backends.decoder.generation import generate_replies
from numbench.backends.decoder.packing import pack
from numbench.backends.decoder.store import load_decoder
from numbench.backends.device import choose_device, configure_process
from numbench.backends.precision import autocast
from numbench.io.errors import UserError
from numbench.io.examples import read_split
from numbench.tasks.prompt import Prompt
from numbench.training.checkpoints import Checkpoints
from numbench.training.search import train_once
from numbench.training.trainables.decoder import DecoderTrainable

SKILLS = SUMS | {"train": ["skills/add", "skills/larger"]}


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=5), min_size=1, max_size=6))
def test_packing_keeps_each_distinct_beginning_once(rows):
    lengths = np.array(list(map(len, rows)))
    table = np.array([row + row[-1:] * (lengths.max() - len(row)) for row in rows])
    packing, beginnings = pack([table], lengths), {}
    for row, places in zip(rows, packing.rows, strict=True):
        for end, place in enumerate(places[: len(row)], 1):
            source, column = divmod(packing.sources[place], table.shape[1])
            assert rows[source][: column + 1] == row[:end]
            beginnings[place] = tuple(row[:end])
    assert len(packing.sources) - 8 < len(set(beginnings.values())) <= len(packing.sources)


def losses_and_gradients(trainable, precision="float32"):
    trainable.model.to(choose_device()).eval().zero_grad()
    with autocast(precision):
        losses = trainable.losses(trainable.batch(first_step(trainable)).to(choose_device()))
    losses.mean().backward()
    return losses, [x.grad.clone() for x in trainable.model.parameters() if x.grad is not None]


@pytest.mark.parametrize("method", [x for x in METHODS if x != "cel_local"])  # It is never packed.
def test_packed_rows_give_the_losses_and_gradients_of_padded_ones(tmp_path, method):
    trainable = trainable_of(tmp_path, method)
    assert trainable.batch(first_step(trainable)).inputs.packing
    packed = losses_and_gradients(trainable)
    trainable.decoder.packs_up_to = 0
    torch.testing.assert_close(packed, losses_and_gradients(trainable), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize(
    ("family", "is_packed"),
    [("llama", True), ("gpt2", True), ("mistral", False), ("bloom", False), ("mamba", False)],
)
def test_the_loss_is_the_models_own_on_the_answers_alone(tmp_path, family, is_packed):
    model = {"name": str(make_causal(tmp_path / family, family))}
    trainable = trainable_of(tmp_path, "cel_subwords", model, SKILLS, batch_size=3)
    step, tokenizer = first_step(trainable), trainable.tokenized.tokenizer.base
    assert bool(trainable.batch(step).inputs.packing) == is_packed
    losses, _ = losses_and_gradients(trainable)
    expected = 0
    for row in read_split(tmp_path / "t.parquet", "train").take(step.indices).to_pylist():
        prompt, answer = tokenizer.encode(row["prompt"]), [*tokenizer.encode(row["gold"]), 0]
        rows = [prompt + answer], [[-100] * len(prompt) + answer]
        ids, labels = (torch.tensor(row, device=choose_device()) for row in rows)
        expected += len(answer) * trainable.decoder.body(ids, labels=labels).loss
    torch.testing.assert_close(losses.sum(), expected, atol=0, rtol=1e-4)


def test_16_bits_give_nearly_the_losses_of_32(tmp_path):
    model = {"name": str(make_causal(tmp_path / "llama", "llama", steps=1))}
    trainable = trainable_of(tmp_path, "cel_digits", model, SKILLS)
    halved, whole = (losses_and_gradients(trainable, x) for x in ("bfloat16", "float32"))
    torch.testing.assert_close(halved, whole, atol=0.02, rtol=0.02)


class StoppedAtTheThirdStep(DecoderTrainable):
    taken = 0

    def losses(self, batch):
        self.taken += 1
        if self.taken == 3:
            os.kill(os.getpid(), signal.SIGTERM)
        return super().losses(batch)


@pytest.mark.parametrize(("method", "lora"), [("cel_coupled", None), ("cel_fone", {"r": 2})])
def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, method, lora):
    model = {"name": str(make_causal(tmp_path / "llama", "llama")), "lora": lora}
    job, stopped = job_of(tmp_path, method, model), Checkpoints(tmp_path / "stopped")
    configure_process(job.training)
    with pytest.raises(SystemExit):
        train_once(StoppedAtTheThirdStep, job, stopped)
    assert any("lora" in name for name in stopped.latest()["model"]) == bool(lora)
    runs = [train_once(DecoderTrainable, job, x) for x in (stopped, Checkpoints(tmp_path / "c"))]
    torch.testing.assert_close(*(x.trainable.model.state_dict() for x in runs), atol=0, rtol=0)


@pytest.mark.parametrize("in_the_loss", [True, False])
def test_nan_stops_the_run_and_the_last_good_checkpoint_stays(tmp_path, monkeypatch, in_the_loss):
    class Failing(DecoderTrainable):
        taken = 0

        def losses(self, batch):
            self.taken, losses = self.taken + 1, super().losses(batch)
            if self.taken == 4 and not in_the_loss:
                losses.register_hook(lambda gradient: gradient * torch.nan)
            return losses * (torch.nan if self.taken == 4 and in_the_loss else 1)

    monkeypatch.setenv("NUMBENCH_CHECKPOINT_SECONDS", "0")
    with pytest.raises(UserError, match=r"became (nan at|NaN by) step 4.*checkpoint .* is kept"):
        train_once(Failing, job_of(tmp_path, "ntl_digits"), Checkpoints(tmp_path))
    kept = Checkpoints(tmp_path).latest()
    assert len(kept["history"]["losses"]) == 3
    assert all(weights.isfinite().all() for weights in kept["model"].values())


@pytest.mark.parametrize(
    "method", ["cel_groups", "cel_coupled", "cel_local", "cel_xval", "cel_fone", "cel_bits"]
)
def test_a_saved_model_writes_the_answers_that_it_has_learnt(tmp_path, method):
    task = SUMS | {"digits": 2, "examples": 3, "validation": 1}
    job = job_of(tmp_path, method, task=task, epochs=200, learning_rate=0.005)

    class OnItsOwnExamples(DecoderTrainable):
        def __init__(self, job):
            super().__init__(job)
            self.validation = self.train

    trainable, history = train_once(OnItsOwnExamples, job, Checkpoints(tmp_path / "c"))
    assert max(history.scores.values()) == 100
    trainable.save(job, tmp_path / "saved")
    rows = read_split(job.examples, "train").to_pylist()
    prompts = [Prompt(row["prompt"], style="plain", template="{question}") for row in rows]
    decoder = load_decoder(tmp_path / "saved").to(choose_device())
    replies = dict(generate_replies(decoder, prompts, 2))
    written = [(replies[at].text, replies[at].ending) for at in range(3)]
    assert written == [(row["gold"], "finished") for row in rows]
