"""The training loop on a toy decoder: no encoder, tied embeddings and a frozen parameter."""

import os
import signal
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

from numbench.backends.device import choose_device
from numbench.training.checkpoints import Checkpoints
from numbench.training.search import train_best_trial, train_once
from numbench.training.trainable import Job, Trainable

TOKENS, WIDTH = 7, 16
TRAINING = {"learning_rate": 0.05, "epochs": 6, "batch_size": 4, "precision": "float32"}
JOB = Job(Path(), Path(), {"training": TRAINING}, seed=0)


class ToyDecoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(TOKENS, WIDTH)
        self.frozen = nn.Linear(WIDTH, WIDTH, bias=False).requires_grad_(False)
        self.adapter = nn.Sequential(nn.Dropout(0.1), nn.Linear(WIDTH, WIDTH, bias=False))
        self.output = nn.Linear(WIDTH, TOKENS, bias=False)
        self.output.weight = self.words.weight

    def forward(self, ids):
        words = self.words(ids)
        return self.output(self.frozen(words) + self.adapter(words))


class Counting(Trainable):
    """Each token is followed by the next. A batch is a plain tensor of ids."""

    @classmethod
    def build(cls, job):
        toy = cls()
        toy.model = ToyDecoder()
        toy.ids = (torch.arange(14)[:, None] + torch.arange(4)) % TOKENS
        toy.train = SimpleNamespace(lengths=np.full(14, 4), targets=np.full(14, 3))
        return toy

    def batch(self, step, is_part=False):
        return self.ids[step.indices]

    def losses(self, batch):
        logits = self.model(batch[:, :-1]).flatten(0, 1)
        return F.cross_entropy(logits, batch[:, 1:].flatten(), reduction="none")

    @torch.no_grad()
    def validate(self):
        self.model.eval()
        return -self.losses(self.ids.to(choose_device())).mean().item()


class StoppedInTheThirdEpoch(Counting):
    taken = 0

    def losses(self, batch):
        self.taken += self.model.training
        if self.taken == 10:
            os.kill(os.getpid(), signal.SIGTERM)
        return super().losses(batch)


def assert_same_weights(one, other):
    weights = (trained.trainable.model.cpu().state_dict() for trained in (one, other))
    torch.testing.assert_close(*weights, atol=0, rtol=0)


def test_it_learns_and_stays_tied_and_frozen(tmp_path):
    toy, history = train_once(Counting, JOB, Checkpoints(tmp_path))
    model = toy.model.cpu().eval()
    assert model(torch.arange(TOKENS)).argmax(-1).tolist() == [1, 2, 3, 4, 5, 6, 0]
    assert len(history.losses) == 24 and model.output.weight is model.words.weight
    torch.manual_seed(JOB.seed)
    untrained = ToyDecoder()
    assert torch.equal(model.frozen.weight, untrained.frozen.weight)
    assert not torch.equal(model.words.weight, untrained.words.weight)


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, capsys):
    checkpoints = Checkpoints(tmp_path / "stopped")
    with pytest.raises(SystemExit):
        train_once(StoppedInTheThirdEpoch, JOB, checkpoints)
    assert set(checkpoints.latest()["model"]) == {"words.weight", "adapter.1.weight"}
    resumed = train_once(Counting, JOB, checkpoints)
    assert "Resuming from step 10." in capsys.readouterr().err
    unbroken = train_once(Counting, JOB, Checkpoints(tmp_path / "unbroken"))
    assert_same_weights(resumed, unbroken)
    assert resumed.history.losses == unbroken.history.losses


def test_the_best_epoch_is_kept(tmp_path):
    class BestAtFirst(Counting):
        seen = ()

        def validate(self):
            self.seen += (self.model.words.weight.detach().clone(),)
            return -len(self.seen)

    toy, _ = train_once(BestAtFirst, JOB, Checkpoints(tmp_path))
    assert torch.equal(toy.model.output.weight, toy.seen[0])
    assert not torch.equal(toy.seen[0], toy.seen[-1])


def test_the_search_gives_the_model_of_the_best_rate(tmp_path):
    rates = {"learning_rate": 1.0, "learning_rates": [1e-6, 0.05, 1e-5]}
    job = replace(JOB, settings={"training": TRAINING | rates})
    found, record = train_best_trial(Counting, job, Checkpoints(tmp_path), tmp_path / "notes")
    assert (
        record["learning_rate"] == 0.05
        and max(record["search"], key=record["search"].get) == "0.05"
    )
    assert_same_weights(found, train_once(Counting, JOB, Checkpoints(tmp_path / "plain")))
