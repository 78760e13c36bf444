"""oneDNN's products give what the stock ones do, and are chosen by the machine alone."""

import copy
import sys
from pathlib import Path

import pytest
import torch
import transformers
from helpers.small_models import make_causal
from helpers.support import (
    append,
    assert_close_weights,
    call,
    copy_of_the_code,
    editing_params,
    load,
    ready_to_train,
    run_stage,
)
from safetensors.torch import load_file

from numbench.backends import Question, kernels
from numbench.backends.kernels import chosen_kernels, with_fast_products
from numbench.backends.loading import find_model
from numbench.config.evaluated import ModelEntry
from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
SIZES = {"vocab_size": 200, "num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 128}
FAMILIES = {
    "llama": {"intermediate_size": 160, "tie_word_embeddings": True},
    "gpt2": {"bos_token_id": 0, "eos_token_id": 0},  # Its layers are Conv1D.
    "t5": {"d_ff": 160, "decoder_start_token_id": 0},  # It reads the weights of one of its layers.
    "mamba": {},
}


@pytest.fixture
def products(monkeypatch):
    """Force oneDNN for layers of any size, and list the weights' shape in each of its products."""
    monkeypatch.setenv("NUMBENCH_KERNELS", "onednn")
    monkeypatch.setattr(kernels, "_FEWEST_WEIGHTS", 1)
    monkeypatch.setattr(kernels, "_FEWEST_MULTIPLICATIONS", 1)
    monkeypatch.setattr(kernels, "_CACHE_SIZES", {})
    shapes, product = [], kernels.onednn_product

    def counted(inputs, weight, bias):
        shapes.append(tuple(weight.shape))
        return product(inputs, weight, bias)

    monkeypatch.setattr(kernels, "onednn_product", counted)
    return shapes


def model_of(family):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, **SIZES, **FAMILIES[family])
    auto = "AutoModelForSeq2SeqLM" if family == "t5" else "AutoModelForCausalLM"
    return getattr(transformers, auto).from_config(config).eval()


def run(model):
    ids = torch.arange(1, 23).view(2, 11)
    return model(input_ids=ids, labels=ids)


@pytest.mark.parametrize("family", FAMILIES)
def test_outputs_and_gradients_are_the_stock_ones(family, products):
    stock = model_of(family)
    fast = with_fast_products(copy.deepcopy(stock))
    expected, found = run(stock), run(fast)
    forward = len(products)
    expected.loss.backward()
    found.loss.backward()
    assert forward and len(products) == 3 * forward
    torch.testing.assert_close(found.logits, expected.logits, atol=1e-4, rtol=1e-4)
    gradients = [{name: x.grad for name, x in each.named_parameters()} for each in (fast, stock)]
    torch.testing.assert_close(*gradients, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_frozen_model_gives_the_same_and_holds_no_weight_twice(family, products):
    stock = model_of(family)
    frozen = with_fast_products(copy.deepcopy(stock), is_frozen=True)
    with torch.inference_mode():
        for _ in range(2):
            torch.testing.assert_close(run(frozen).logits, run(stock).logits, atol=1e-4, rtol=1e-4)
    assert products and any(each.is_mkldnn for each in frozen.parameters())
    assert frozen.num_parameters() == stock.num_parameters()


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_a_model_that_is_asked_generates_and_ranks_as_with_the_stock_kernels(
    family, products, tmp_path, monkeypatch
):
    entry = ModelEntry(model=str(make_causal(tmp_path, family, steps=40)), max_tokens=8)
    prompts = [Prompt(f"The {name} has", style="plain", answer_tokens=8) for name in ("dog", "ant")]
    answers = {}
    for choice in ("stock", "onednn"):
        monkeypatch.setenv("NUMBENCH_KERNELS", choice)
        model = find_model(entry)
        replies = {place: reply.text for place, reply in model.answers["generate"](prompts)}
        (ranking,) = model.load("rank").rank([Question("The dog has ", " legs.")])
        answers[choice] = replies, ranking.values[0]
        assert model.about["kernels"] == choice and bool(products) == (choice == "onednn")
    assert answers["onednn"] == answers["stock"]


def test_a_packed_layer_gives_its_plain_weights_to_whoever_reads_them(products):
    for stock in (torch.nn.Linear(128, 160), transformers.Conv1D(160, 128)):
        frozen = with_fast_products(copy.deepcopy(stock), is_frozen=True)
        assert frozen(torch.zeros(3, 0, 128)).shape == (3, 0, 160)
        assert torch.equal(frozen.weight, stock.weight)
        torch.testing.assert_close(frozen(torch.ones(2, 128)), stock(torch.ones(2, 128)))


def test_a_gradient_of_a_gradient_is_the_stock_one(products):
    stock, inputs = torch.nn.Linear(128, 128), torch.randn(5, 128, requires_grad=True)
    layers = stock, with_fast_products(copy.deepcopy(stock))
    for layer in layers:
        (slope,) = torch.autograd.grad(layer(inputs).tanh().sum(), inputs, create_graph=True)
        slope.square().sum().backward()
    torch.testing.assert_close(*(layer.weight.grad for layer in layers), atol=1e-4, rtol=1e-4)


def test_bfloat16_and_empty_inputs_take_the_stock_product(products):
    layer = with_fast_products(torch.nn.Linear(128, 128))
    with torch.autocast("cpu", torch.bfloat16):
        assert layer(torch.ones(2, 128)).dtype == torch.bfloat16
    assert layer(torch.ones(0, 128)).shape == (0, 128) and not products


@pytest.mark.parametrize(
    ("vendor", "capability", "device", "expected"),
    [
        ("AuthenticAMD", "AVX512", "cpu", "onednn"),
        ("AuthenticAMD", "AVX512", "cuda", "stock"),
        ("AuthenticAMD", "AVX2", "cpu", "stock"),
        ("GenuineIntel", "AVX512", "cpu", "stock"),
        ("", "SVE256", "cpu", "stock"),
    ],
)
def test_the_machine_decides(vendor, capability, device, expected, tmp_path, monkeypatch):
    (tmp_path / "cpuinfo").write_text(f"vendor_id\t: {vendor}\n")
    monkeypatch.delenv("NUMBENCH_KERNELS", raising=False)
    monkeypatch.setattr(kernels, "_PROCESSOR", tmp_path / "cpuinfo")
    monkeypatch.setattr(kernels, "_mkl_lacks_avx512", kernels._mkl_lacks_avx512.__wrapped__)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: capability)
    monkeypatch.setattr(torch.backends.mkl, "is_available", lambda: True)
    assert chosen_kernels(torch.device(device)) == expected


@pytest.mark.slow
def test_batches_of_ever_new_sizes_do_not_fill_the_memory_with_kernels():
    program = """
import psutil, torch
from numbench.backends.kernels import with_fast_products
layer, rows = with_fast_products(torch.nn.Linear(256, 256), is_frozen=True), torch.ones(500, 256)
layer(rows)
before = psutil.Process().memory_info().rss
for count in range(1, 500):
    layer(rows[:count])
print(layer.packed.is_mkldnn, (psutil.Process().memory_info().rss - before) // 2**20)
"""
    is_packed, grown = call(sys.executable, "-c", program, NUMBENCH_KERNELS="onednn").stdout.split()
    assert is_packed == "True" and int(grown) < 120


def test_an_unknown_choice_is_refused(monkeypatch):
    monkeypatch.setenv("NUMBENCH_KERNELS", "mkl")
    with pytest.raises(UserError, match="auto, stock or onednn"):
        chosen_kernels(torch.device("cpu"))


@pytest.mark.slow
def test_training_repeats_ends_near_the_stock_weights_and_says_which_it_had(
    here, encoder, products, monkeypatch
):
    ready_to_train(here, encoder)
    with editing_params() as params:
        params["prediction"]["training"] |= {"epochs": 1, "learning_rate": 1e-4}
    folder, weights = Path("models/prediction/animals/cel__small/seed0"), []
    for choice in ("stock", "onednn", "onednn"):
        monkeypatch.setenv("NUMBENCH_KERNELS", choice)
        run_stage("train", "numerals", "animals", "cel", "small", "0")
        assert load(folder / "provenance.json")["kernels"] == choice
        assert bool(products) == (choice == "onednn")
        weights.append(load_file(folder / "weights.safetensors"))
    assert_close_weights(weights[0], weights[1])
    torch.testing.assert_close(weights[1], weights[2], atol=0, rtol=0)


def test_the_kernels_are_in_no_fingerprint(tmp_path):
    code = copy_of_the_code(tmp_path)
    before = code.fingerprints()
    append(code.package / "backends/kernels.py", "_FEWEST_WEIGHTS = 1\n")
    assert code.fingerprints() == before
