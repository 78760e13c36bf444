"""Long replies stay within a budget of memory, and are what they would be without one."""

from types import SimpleNamespace

import pytest
import torch
from generation_check import generator_of, tiny_model, tiny_tokenizer

from numbench.backends import memory
from numbench.backends.generation import budget, cache, causal
from numbench.backends.generation.attention import Pass
from numbench.backends.generation.stopping import Generation
from numbench.tasks.prompt import Prompt, Reply

PROMPTS = [Prompt(f"{n} + {7 * n}", solved=(("7 + 1", "8"),)) for n in (*range(2, 8), 999, 99_999)]


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    """So that short replies go through several sizes of slot, and several rounds."""
    monkeypatch.setattr(cache, "_LEAST_CAPACITY", 16)
    monkeypatch.setattr(cache, "_DOUBLED_UP_TO", 32)
    monkeypatch.setattr(cache, "_SPARE_TOKENS", 64)
    monkeypatch.setattr(budget, "_USUAL_TOKENS", 32)


def tokens_cached(model):
    """A list that gains the tokens that the first layer's cache has room for, after each pass."""
    sizes = []

    def measure(_, __, given, output):
        if isinstance(this_pass := given.get("numbench_pass"), Pass):
            layer = this_pass.caches[0]
            blocks = sum(block.shape[1] * block.shape[3] for block in layer.blocks.values())
            sizes.append(layer.shared.shape[2] + blocks)
            return
        held = output.cache
        parts = [held]
        if model.config.is_encoder_decoder:
            parts = [held.self_attention_cache, held.cross_attention_cache]
        sizes.append(sum(x.layers[0].keys.shape[0] * x.layers[0].keys.shape[2] for x in parts))

    model.register_forward_hook(measure, with_kwargs=True)
    return sizes


def generated_by(generator):
    """Each reply's tokens, which tell more than the text that random bytes decode to."""
    return {
        each.place: each.generated
        for each in generator.complete(generator._start_generations(PROMPTS))
    }


@pytest.mark.parametrize(
    ("family", "longest_shared"),
    [("llama", 8192), ("llama", 70), ("mistral", 8192), ("bloom", 8192), ("t5", 8192)],
)
def test_a_budget_bounds_the_cache_and_changes_no_reply(family, longest_shared, monkeypatch):
    monkeypatch.setattr(causal, "LONGEST_SHARED", longest_shared)
    model = tiny_model(family)
    model.generation_config.eos_token_id = 0
    alone, free, bound = (generator_of(model, tiny_tokenizer(), rows, 70) for rows in (1, 64, 64))
    alone.reach, bound.budget = 0, 400
    if family != "t5":
        alone.lockstep.passes_trial = False  # A row alone is written by one call of `generate`.
    expected, sizes = generated_by(alone), tokens_cached(model)
    assert max(map(len, expected.values())) == 70
    assert generated_by(free) == expected and max(sizes) > 400
    sizes.clear()
    assert generated_by(bound) == expected and 200 < max(sizes) <= 400


def test_a_row_that_passes_the_budget_alone_is_still_written():
    model = tiny_model("llama")
    free, bound = (generator_of(model, tiny_tokenizer(), 4, 30) for _ in range(2))
    bound.budget = 1
    assert generated_by(bound) == generated_by(free)


def test_a_long_row_makes_no_short_one_take_more_room():
    model = tiny_model("llama")
    generator, sizes = (
        generator_of(model, tiny_tokenizer(), 64, max_tokens=32_768),
        tokens_cached(model),
    )
    questions = ["1" * 1500, *map(str, range(63))]
    list(generator.generate([Prompt(x, style="plain", answer_tokens=8) for x in questions]))
    assert 1500 < max(sizes) < 1600 + 64 * 64


@pytest.mark.parametrize(
    ("family", "bytes_a_token"),
    [("llama", 2 * 2 * 2 * 8 * 4), ("t5", 2 * 2 * 8 * 8 * 4), ("mamba", 1)],
)
def test_the_budget_is_in_bytes(family, bytes_a_token, monkeypatch):
    """Keys and values, by layers, heads, width and 4 bytes. A recurrent state does not grow."""
    monkeypatch.setattr(budget, "cache_bytes", lambda model: 2**20)
    assert budget.token_budget(tiny_model(family)) == 2**20 // bytes_a_token


def test_a_recurrent_state_counts_towards_the_budget():
    model, rows = tiny_model("mamba"), []
    generator = generator_of(model, tiny_tokenizer(), 64)
    state = 2 * 64 * (4 + 4) * 4  # Layers, channels, convolution and recurrence, and bytes.
    generator.budget = 3 * state + 1000
    model.register_forward_hook(lambda _, __, output: rows.append(len(output.logits)))
    generated_by(generator)
    assert max(rows) == 3


@pytest.mark.parametrize(
    ("device", "total", "weights", "allowed"),
    [("cpu", 8, 2, 3), ("cpu", 512, 2, 4), ("cpu", 512, 28, 28), ("cuda", 80, 2, 39)],
)
def test_the_cache_leaves_memory_for_the_rest(device, total, weights, allowed, monkeypatch):
    machine = SimpleNamespace(total=total << 30, total_memory=total << 30)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: machine)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: machine)
    model = SimpleNamespace(device=torch.device(device), get_memory_footprint=lambda: weights << 30)
    assert memory.cache_bytes(model) == allowed << 30


@pytest.mark.parametrize("opening", ["", "<think>"])
def test_following_a_long_reply_costs_in_proportion_to_its_length(opening, monkeypatch):
    tokenizer, decoded = tiny_tokenizer(), []
    prompt_tokenizer = generator_of(tiny_model("llama"), tokenizer).prompt_tokenizer
    decode = prompt_tokenizer.decode
    monkeypatch.setattr(
        prompt_tokenizer,
        "decode",
        lambda ids, **how: decoded.append(len(ids)) or decode(ids, **how),
    )
    text = opening + " ".join(f"{n:x}" for n in range(2500))
    followed = Generation(0, Prompt("1"), [], prompt_tokenizer, {0}, 32_768)
    for token in [*tokenizer.encode(text), 0]:
        followed.add(token)
    assert followed.reply() == Reply(text) and sum(decoded) < 64 * len(text)
