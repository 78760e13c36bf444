"""A model with 16-bit weights keeps them, and stays close to the same weights in float32."""

import pytest
import torch
import transformers
from generation_check import generator_of, mixed_prompts, tiny_model, tiny_tokenizer
from helpers.small_models import make_causal

from numbench.backends import Question, half_precision
from numbench.backends.half_precision import compute_in_float32, for_half_cache
from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training

IDS = torch.arange(20, 60)[None]


def twins(family, folder, dtype=torch.bfloat16):
    """The same weights in 16 bits and in 32."""
    tiny_model(family).to(dtype).save_pretrained(folder)
    load = transformers.AutoModelForCausalLM.from_pretrained
    return load(folder, dtype=dtype), load(folder, dtype=torch.float32)


def error_of(model, exact):
    expected = exact(IDS).logits
    return (model(IDS).logits - expected).std() / expected.std()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("family", ["llama", "gpt2", "bloom", "qwen3_5_text"])
def test_without_bfloat16_instructions_the_logits_are_float32s(
    family, dtype, tmp_path, monkeypatch
):
    monkeypatch.setattr(half_precision, "cpu_has_bfloat16", lambda: False)
    model, exact = twins(family, tmp_path, dtype)
    assert compute_in_float32(model) and error_of(model, exact) < 1e-5


@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "gpt_oss", "qwen3_5_text"])
def test_products_in_bfloat16_round_less_and_the_matrices_stay_halved(
    family, tmp_path, monkeypatch
):
    monkeypatch.setattr(half_precision, "cpu_has_bfloat16", lambda: True)
    model, exact = twins(family, tmp_path)
    error, size = error_of(model, exact), model.get_memory_footprint()
    assert compute_in_float32(model) and error_of(model, exact) < error
    logits = model(IDS).logits
    assert logits.dtype == torch.float32 and not torch.equal(logits, logits.bfloat16().float())
    assert model.get_memory_footprint() < 1.05 * size


def test_a_matrix_is_widened_in_parts(monkeypatch):
    monkeypatch.setattr(half_precision, "_WIDENED_ON_A_CPU", 1)
    layer, inputs = torch.nn.Linear(8, 1300).bfloat16(), torch.randn(2, 3, 8)
    found = half_precision._widened_product(layer, inputs)
    torch.testing.assert_close(found, layer.float()(inputs))


def test_every_cache_stays_in_16_bits(tmp_path):
    model, exact = twins("llama", tmp_path)
    compute_in_float32(model)
    assert model(IDS, use_cache=True).cache.layers[0].keys.element_size() == 2
    written = model.generate(IDS, max_new_tokens=2, return_dict_in_generate=True)
    assert written.cache.layers[0].keys.element_size() == 2
    generator, sizes = generator_of(model, tiny_tokenizer()), set()
    model.register_forward_hook(
        lambda _, __, given, ___: sizes.add(given["numbench_pass"].caches[0].shared.element_size()),
        with_kwargs=True,
    )
    list(generator.generate(mixed_prompts(3)))
    assert sizes == {2} and generator.budget // 2 == generator_of(exact, tiny_tokenizer()).budget
    assert for_half_cache(torch.tensor([1e6, -1e6])).isfinite().all()


def test_a_model_that_reads_a_matrix_itself_is_left_as_it_was(tmp_path):
    model, _ = twins("llama", tmp_path)
    layer = model.model.layers[0].mlp
    layer.forward = lambda states: states @ layer.up_proj.weight.T @ layer.down_proj.weight.T
    before = model(IDS, use_cache=True).logits
    assert not compute_in_float32(model)
    assert {weight.dtype for weight in model.parameters()} == {torch.bfloat16}
    assert torch.equal(model(IDS, use_cache=True).logits, before)


def test_a_model_that_is_asked_in_bfloat16_ranks_as_in_float32(tmp_path):
    entry = ModelEntry(model=str(make_causal(tmp_path, "llama", steps=40)))
    question = Question("The dog has ", " legs.")
    halved, whole = (
        find_model(entry, Training(precision=precision)).load("rank")
        for precision in ("bfloat16", "float32")
    )
    assert halved.caches and halved.model.dtype == torch.bfloat16
    assert halved.model(IDS.to(halved.model.device)).logits.dtype == torch.float32
    (found,), (expected,) = halved.rank([question]), whole.rank([question])
    assert found.values[0] == expected.values[0]
    assert found.probabilities[0] == pytest.approx(expected.probabilities[0], abs=0.02)
