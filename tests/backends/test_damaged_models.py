"""A model's damaged file gets one message."""

import os
import shutil
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file


@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin", "tokenizer.json"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_model_that_is_cut_short(here, numbench, encoder, name, kept):
    shutil.copytree(encoder, "model")
    if name.endswith(".bin"):
        torch.save(load_file("model/model.safetensors"), Path("model", name))
        Path("model/model.safetensors").unlink()
    os.truncate(path := Path("model", name), int(kept * path.stat().st_size))
    assert numbench("predict", "It is [MASK].", "-m", "model").refuses("model")


@pytest.mark.parametrize("name", ["weights.safetensors", "tokenizer.json", "numbench.json"])
def test_a_trained_model_that_is_cut_short(finished, numbench, name):
    os.truncate(f"models/prediction/animals/cel__small/seed0/{name}", 50)
    assert numbench("predict", "It is [MASK].", "-m", "animals/cel").refuses("damaged")
