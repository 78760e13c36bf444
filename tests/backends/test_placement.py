"""A model is loaded in its own precision, straight onto one GPU or several. None is needed here."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
import transformers

from numbench.backends import memory, placement, precision, pretrained
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError

GIB = 2**30
CARD = torch.device("cuda", 0)


@pytest.fixture
def device_map(tmp_path, monkeypatch):
    """Returns where a Llama 7B, of 12.6 GiB in bfloat16, is sent on cards of these sizes."""

    def on(sizes, dtype=torch.bfloat16, tied=False):
        transformers.LlamaConfig(tie_word_embeddings=tied).save_pretrained(tmp_path)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(sizes))
        monkeypatch.setattr(placement, "card_bytes", lambda card: sizes[card] * GIB)
        source = EncoderSettings(model=str(tmp_path))
        return placement.load_on_device("AutoModelForCausalLM", source, dtype)

    monkeypatch.delenv("LOCAL_RANK", raising=False)
    monkeypatch.setattr(placement, "choose_device", lambda: CARD)
    monkeypatch.setattr(pretrained, "load_whole", lambda *given: given[-1])
    return on


def test_a_model_that_fits_takes_one_card(device_map):
    assert device_map([24]) == {"": CARD} and device_map([24, 24]) == {"": 0}


@pytest.mark.parametrize("tied", [False, True])
def test_a_larger_one_is_spread_in_whole_layers(device_map, tied):
    found = device_map([24, 24], torch.float32, tied)
    cards = [found[f"model.layers.{layer}"] for layer in range(32)]
    assert cards == sorted(cards) and 14 <= cards.count(0) <= 18 and set(found.values()) == {0, 1}
    assert (found["lm_head"] == found["model.embed_tokens"]) == tied


def test_one_that_fits_nowhere_is_refused_before_it_is_read(device_map):
    with pytest.raises(UserError, match="does not fit in memory"):
        device_map([6, 6])


def test_one_of_several_processes_keeps_to_its_card(device_map, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "0")
    assert device_map([8, 8]) == {"": CARD}


def test_the_fullest_card_limits_the_cache(monkeypatch):
    """The second card has 3/4 of the layers and 6 GiB left, so a cache of 8 GiB would fill it."""
    table, *layers = (
        SimpleNamespace(device=card, nbytes=size * GIB, dim=lambda: 2)
        for card, size in [(0, 4), (0, 6), (1, 18)]
    )
    model = SimpleNamespace(
        hf_device_map={"first": 0, "second": 1},
        parameters=lambda: [table, *layers],
        get_input_embeddings=lambda: SimpleNamespace(weight=table),
        get_output_embeddings=lambda: None,
    )
    monkeypatch.setattr(memory, "card_bytes", lambda card: 24 * GIB)
    assert memory.cache_bytes(model) == 4 * GIB


@pytest.mark.parametrize(
    ("device", "has_bfloat16", "published", "asked", "expected"),
    [
        ("cuda", True, "bfloat16", "auto", "bfloat16"),
        ("cuda", True, "float16", "auto", "float16"),
        ("cuda", True, "float32", "auto", "float32"),
        ("cuda", True, None, "auto", "float32"),
        ("cuda", False, "bfloat16", "auto", "float32"),
        ("cuda", True, "bfloat16", "float32", "float32"),
        ("cpu", True, "bfloat16", "auto", "float32"),
        ("cpu", True, "float16", "auto", "float32"),
        ("cpu", False, "float32", "bfloat16", "bfloat16"),
    ],
)
def test_auto_is_a_models_own_precision_on_a_gpu(
    device, has_bfloat16, published, asked, expected, monkeypatch
):
    monkeypatch.setattr(precision, "choose_device", lambda: torch.device(device))
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda _: has_bfloat16)
    config = transformers.LlamaConfig(dtype=published)
    assert precision.generative_precision(asked, config) == expected


@pytest.mark.slow
def test_on_two_devices():
    """The stand-in device needs a process of its own."""
    file = Path(__file__).with_name("on_two_devices.py")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", str(file)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
