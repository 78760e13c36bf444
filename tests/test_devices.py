"""The choice of device and precision, on stand-ins for the hardware that is not here."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers

from numbench.backends.masked.batch import Contents, TokenSequence
from numbench.backends.masked.end_to_end import EndToEnd
from numbench.config.training import Training
from numbench.io.errors import UserError
from numbench.training import device, unused_gpu
from numbench.training.memory import explaining_full_memory
from numbench.training.precision import settle_precision

TOO_OLD = "The NVIDIA driver on your system is too old\n(found version 11040)."


@pytest.fixture
def unused_card(here, monkeypatch):
    """A driver that lists a card, and a torch for CUDA that cannot start it."""

    def fail():
        raise RuntimeError(TOO_OLD)

    (program := here / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Tesla T4'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(here))
    for name in ("NUMBENCH_DEVICE", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(unused_gpu, "_PCI_DEVICES", here / "bus")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", fail)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    return program


def test_each_reason_for_an_unused_card_is_named(unused_card, monkeypatch):
    why = unused_gpu.why_gpu_is_unused
    assert "CUDA 13.0. The NVIDIA driver on your system is too old (found version 11040)" in why()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "CUDA_VISIBLE_DEVICES hides it" in why()
    monkeypatch.setattr(torch.version, "cuda", None)
    assert "built without CUDA" in why()
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    assert "NUMBENCH_DEVICE is cpu" in why()


@pytest.mark.parametrize(("kind", "is_a_card"), [("0x030200", True), ("0x040300", False)])
def test_without_a_driver_the_card_is_found_on_the_bus(unused_card, here, kind, is_a_card):
    unused_card.unlink()
    (slot := here / "bus/0000:01:00.0").mkdir(parents=True)
    (slot / "vendor").write_text("0x10de\n")
    (slot / "class").write_text(f"{kind}\n")
    assert bool(unused_gpu.why_gpu_is_unused()) == is_a_card


@pytest.mark.parametrize(("kind", "blocks"), [("cuda", False), ("mps", True)])
def test_only_a_copy_to_cuda_does_not_block(kind, blocks):
    copies = []

    class Noted(torch.Tensor):
        def pin_memory(self):
            return self

        def to(self, _, non_blocking=False):
            copies.append(not non_blocking)

    batch = EndToEnd().pack(Contents([TokenSequence(np.arange(4), np.arange(1))]))
    batch.map(lambda tensor: tensor.as_subclass(Noted)).to(SimpleNamespace(type=kind))
    assert set(copies) == {blocks}


@pytest.mark.parametrize(
    ("asked", "has_instructions", "width", "expected"),
    [
        ("auto", True, 768, "bfloat16"),
        ("auto", False, 768, "auto"),
        ("auto", True, 128, "auto"),
        ("float32", True, 768, "float32"),
    ],
)
def test_auto_takes_bfloat16_on_a_cpu_where_it_pays(
    tmp_path, monkeypatch, asked, has_instructions, width, expected
):
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    monkeypatch.setattr("numbench.training.precision.cpu_has_bfloat16", lambda: has_instructions)
    transformers.DistilBertConfig(dim=width, n_heads=2).save_pretrained(tmp_path)
    settled = settle_precision({"training": {"precision": asked, "epochs": 2}}, tmp_path)
    assert settled == {"training": {"precision": expected, "epochs": 2}}


def test_bfloat16_without_the_instructions_is_warned_of(monkeypatch, capsys):
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    monkeypatch.setattr(device, "cpu_has_bfloat16", lambda: False)
    device.configure_process(Training(precision="bfloat16"))
    assert "no bfloat16 instructions" in capsys.readouterr().err


def test_a_model_that_does_not_fit_gets_a_message():
    with pytest.raises(UserError, match="lower --jobs"), explaining_full_memory():
        raise torch.OutOfMemoryError("CUDA")
