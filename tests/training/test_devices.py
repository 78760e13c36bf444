"""The choice of device and precision, on stand-ins for the hardware that is not here."""

import json
import shutil
import sys
from itertools import chain
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from helpers.small_models import make_causal, make_classifier
from helpers.support import ROOT, animal_rows, call, load, ready_to_train, run_stage, write_csv

from numbench.backends import device
from numbench.backends.masked.batch import Contents, TokenSequence
from numbench.backends.masked.end_to_end import EndToEnd
from numbench.backends.precision import settle_precision
from numbench.config.training import Training
from numbench.io.errors import UserError

TOO_OLD = "The NVIDIA driver on your system is too old\n(found version 11040)."


@pytest.fixture
def unused_card(here, monkeypatch):
    """NVIDIA's driver, and a torch for CUDA that cannot start it."""

    def fail():
        raise RuntimeError(TOO_OLD)

    (program := here / "nvidia-smi").touch()
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(here))
    for name in ("NUMBENCH_DEVICE", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", fail)
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    return program


def test_each_reason_for_an_unused_card_is_named(unused_card, monkeypatch):
    why = device.why_gpu_is_unused
    assert "CUDA 13.0. The NVIDIA driver on your system is too old (found version 11040)" in why()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "CUDA_VISIBLE_DEVICES hides it" in why()
    monkeypatch.setattr(torch.version, "cuda", None)
    assert "built without CUDA" in why()
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    assert "NUMBENCH_DEVICE is cpu" in why()


def test_without_a_driver_nothing_is_said_of_a_card(unused_card):
    unused_card.unlink()
    assert device.why_gpu_is_unused() is None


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
    monkeypatch.setattr("numbench.backends.precision.cpu_has_bfloat16", lambda: has_instructions)
    transformers.DistilBertConfig(dim=width, n_heads=2).save_pretrained(tmp_path)
    settled = settle_precision({"training": {"precision": asked, "epochs": 2}}, tmp_path)
    assert settled == {"training": {"precision": expected, "epochs": 2}}


def test_bfloat16_without_the_instructions_is_warned_of(monkeypatch, capsys):
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    monkeypatch.setattr(device, "cpu_has_bfloat16", lambda: False)
    device.configure_process(Training(precision="bfloat16"))
    assert "no bfloat16 instructions" in capsys.readouterr().err


@pytest.fixture
def card(monkeypatch):
    """Makes torch report a card of some compute capability, and the ones that it is built for."""

    def insert(capability, built):
        device._usable_card.cache_clear()
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
        monkeypatch.setattr(torch.cuda, "get_arch_list", built.split)

    monkeypatch.delenv("NUMBENCH_DEVICE")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Some Card")
    yield insert
    device._usable_card.cache_clear()


@pytest.mark.parametrize(
    ("capability", "built", "fault"),
    [
        ((6, 1), "sm_75 sm_80 sm_120 compute_120", "too old"),
        ((7, 0), "sm_75 sm_80", "too old"),
        ((12, 0), "sm_80 sm_90a", "too new"),
        ((12, 0), "sm_80 compute_90", None),
        ((8, 9), "sm_75 sm_86 sm_90", None),
        ((9, 4), "gfx90a gfx942", None),
    ],
)
def test_a_card_that_torch_has_no_code_for_is_named(
    encoder, card, numbench, capability, built, fault
):
    card(capability, built)
    if fault:
        done = numbench("predict", "It has [MASK] legs.", "--model", encoder)
        assert done.refuses("Some Card", fault, "{}.{}".format(*capability), "NUMBENCH_DEVICE=cpu")
    else:
        assert device.choose_device() == torch.device("cuda", 0)


def test_auto_is_settled_as_bfloat16_on_a_card_that_has_it(encoder, card, monkeypatch):
    card((8, 0), "sm_80")
    for has_it, expected in ((True, "bfloat16"), (False, "auto")):
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda _, has_it=has_it: has_it)
        settled = settle_precision({"training": {"precision": "auto"}}, encoder)
        assert settled["training"]["precision"] == expected


@pytest.fixture
def commands(here, encoder, monkeypatch):
    """Each way to run a model from the command line, by its folder."""
    monkeypatch.setenv("NUMBENCH_DEVICE", "cpu")
    write_csv("t.csv", [("text", "label"), *animal_rows(100)])
    shutil.copytree(encoder, "masked")
    make_causal(here / "causal")
    make_classifier(here / "classifier", "bert")
    return {
        **{
            model: [
                ("eval", model, "--on", "t.csv", "--limit", 2),
                ("predict", "It has [MASK] legs.", "--model", model),
            ]
            for model in ("masked", "causal")
        },
        "classifier": [("audit", "classifier", "t.csv", "--label", "none")],
    }


@pytest.mark.parametrize("when", ["moving", "running"])
def test_a_full_gpu_gets_one_message(commands, numbench, monkeypatch, when):
    """A model that has been moved stands for one on the GPU. Trials before that are on the CPU."""

    def fail(*_, **__):
        raise torch.OutOfMemoryError("CUDA")

    def move(model, _):
        if when == "moving":
            fail()
        for module in model.modules():
            if isinstance(module, torch.nn.LayerNorm):
                module.forward = fail
        return model

    monkeypatch.setattr(torch.nn.Module, "to", move)
    for command in chain(*commands.values()):
        done = numbench(*command)
        assert done.refuses("does not fit in memory", "NUMBENCH_DEVICE=cpu")
        assert "cache cannot be shared" not in done.err


def test_an_optimiser_that_does_not_fit_gets_a_message(here, encoder, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("CUDA")

    ready_to_train(here, encoder)
    monkeypatch.setattr(torch.optim.Adam, "step", fail)
    with pytest.raises(UserError, match=r"optimiser do not fit.*lower --jobs"):
        run_stage("train", "numerals", "animals", "cel", "small", "0")


def test_a_quantised_model_gets_one_message(commands, numbench):
    for folder, its_commands in commands.items():
        config = Path(folder, "config.json")
        how = {"quantization_config": {"quant_method": "gptq", "bits": 4}}
        config.write_text(json.dumps(load(config) | how))
        for command in its_commands:
            assert numbench(*command).refuses(folder, "quantised (gptq)", "--url")
    Path("causal/config.json").rename("causal/q4.gguf")
    for name in ("causal", "causal/q4.gguf"):
        assert numbench("eval", name, "--on", "t.csv").refuses("quantised (GGUF)")


@pytest.mark.parametrize(
    ("model", "asked", "pays", "expected"),
    [
        ("masked", "auto", False, "float32"),
        ("masked", "auto", True, "bfloat16"),
        ("causal", "auto", True, "float32"),
        ("causal", "bfloat16", False, "bfloat16"),
    ],
)
def test_the_record_has_the_precision_that_was_used(
    commands, numbench, monkeypatch, model, asked, pays, expected
):
    def note(module, _, output):
        if isinstance(module, torch.nn.Linear):
            used.append(module.weight.dtype if model == "causal" else output.dtype)

    used = []
    monkeypatch.setattr("numbench.backends.precision.cpu_has_bfloat16", lambda: pays)
    monkeypatch.setattr("numbench.backends.precision._NARROWEST_FOR_BFLOAT16", 32)
    with torch.nn.modules.module.register_module_forward_hook(note):
        (found,) = numbench(*commands[model][0], "--precision", asked, "--json").json.values()
    assert load(Path(found["record"]).with_suffix(".json"))["precision"] == expected
    assert (torch.bfloat16 in used) == (expected == "bfloat16")


@pytest.mark.slow
def test_every_back_end_and_all_training_run_on_a_device_without_float64():
    """In a process of its own, since torch cannot forget a device."""
    cases = ROOT / "tests/helpers/on_stand_in_device.py"
    call(sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", cases, NUMBENCH_DEVICE="")
