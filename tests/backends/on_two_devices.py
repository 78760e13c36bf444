"""Models that lie on the stand-in device, or partly there. test_placement.py starts this."""
# ruff: noqa: E402

from helpers import stand_in_device

stand_in_device.install()

import pytest
import torch
import transformers
from accelerate.hooks import attach_align_device_hook_on_blocks
from generation_check import generator_of, mixed_prompts, tiny_model, tiny_tokenizer
from helpers.small_models import adapt, make_causal
from helpers.stand_in_device import CHOSEN

from numbench.backends.half_precision import compute_in_float32
from numbench.backends.placement import load_on_device
from numbench.config.training import EncoderSettings


def spread(model):
    """Put the first layer and the head on the stand-in, and the rest on the host, as two cards."""
    devices = dict.fromkeys(["model.embed_tokens", "model.layers.0", "lm_head"], CHOSEN)
    devices |= dict.fromkeys(["model.layers.1", "model.norm", "model.rotary_emb"], "cpu")
    for name, device in devices.items():
        model.get_submodule(name).to(device)
    attach_align_device_hook_on_blocks(
        model,
        execution_device=devices | {"": CHOSEN},
        offload=dict.fromkeys(devices, False),
        skip_keys=model._skip_keys_device_placement,
    )
    return model


@pytest.mark.parametrize(
    ("family", "dtype"),
    [
        ("llama", torch.float32),
        ("llama", torch.bfloat16),
        ("gemma2", torch.float32),
        ("qwen3_5_text", torch.float32),
    ],
)
def test_a_spread_model_writes_as_on_one_device(family, dtype, monkeypatch):
    def written(model):
        assert dtype == torch.float32 or compute_in_float32(model)
        writer = generator_of(model, tiny_tokenizer(), batch_size=3)
        return writer.reach, writer.lockstep.takes_runs, sorted(writer.generate(mixed_prompts(6)))

    monkeypatch.setattr("numbench.backends.half_precision.cpu_has_bfloat16", lambda: True)
    # Accelerate would move the weights again, and cannot make the stand-in's.
    monkeypatch.setattr("accelerate.hooks.set_module_tensor_to_device", lambda *_, **__: None)
    expected = written(tiny_model(family).to(dtype))
    assert written(spread(tiny_model(family).to(dtype))) == expected


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_an_adapter_is_merged_on_the_device(dtype, tmp_path, monkeypatch):
    base = make_causal(tmp_path / "base", "llama")
    adapted = adapt(transformers.AutoModelForCausalLM.from_pretrained(base), tmp_path / "adapter")
    source, ids = EncoderSettings(model=str(tmp_path / "adapter")), torch.arange(20)[None]
    model, _ = load_on_device("AutoModelForCausalLM", source, dtype)
    assert {(str(x.device), x.dtype) for x in model.parameters()} == {(CHOSEN, dtype)}
    expected = adapted(ids).logits
    error = (model(ids.to(CHOSEN)).logits.cpu() - expected).std() / expected.std()
    assert error < (1e-4 if dtype == torch.float32 else 0.1)
