"""Local models generate the replies of transformers' own `generate`, and end them rightly."""

import gc
import json
import sys
from dataclasses import replace
from unittest.mock import patch

import generation
import pytest
import rows_a_pass
import torch
import transformers
from generation_check import (
    END,
    END_OF_TURN,
    FAMILIES,
    GROUPED,
    TEMPLATE,
    TURN,
    generator_of,
    loaded_models,
    mixed_prompts,
    same_replies,
    stock_reply,
    tiny_model,
    tiny_tokenizer,
)
from tokenizers import processors

from numbench.backends.generation import attention, lockstep, speculation
from numbench.backends.generation.stopping import Generation
from numbench.backends.generation.tokenizer import PromptTokenizer
from numbench.io.errors import UserError
from numbench.tasks.prompt import Prompt, Reply

PROMPTS = mixed_prompts(15)
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [3.0] * 4}
BART = {f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "ffn_dim")}
UNTIED = GROUPED | {"tie_word_embeddings": False}
SLIDING_THEN_FULL = ["sliding_attention", "full_attention"]
# Each architecture's settings, and the longest row for which it shares a cache.
ARCHITECTURES = {
    "llama": ({}, 2048),
    "gpt2": ({"scale_attn_by_inverse_layer_idx": True}, 1024),
    "gpt_neox": ({}, 2048),
    "qwen3": (GROUPED | {"max_position_embeddings": 500}, 500),
    "mistral": ({}, 8192),
    "gemma3_text": (UNTIED | {"sliding_window": 9, "layer_types": SLIDING_THEN_FULL}, 8192),
    "llama4_text": (UNTIED | {"attention_chunk_size": 60, "intermediate_size_mlp": 64}, 60),
    "phi3": (GROUPED | {"rope_parameters": LONG_ROPE, "original_max_position_embeddings": 60}, 60),
    "gemma2": ({}, 8192),  # Its scores are capped.
    "gpt_oss": ({}, 8192),  # It has attention sinks.
    "qwen3_5_text": ({}, 0),
    "lfm2": (UNTIED | {"layer_types": ["conv", "full_attention"]}, 0),
    "recurrent_gemma": (UNTIED | {"num_hidden_layers": 3, "lru_width": 32}, 0),
    "bloom": ({}, 0),
    "mamba": ({}, 0),
    "t5": ({}, None),
    "bart": (BART | {"d_model": 32, "init_std": 0.5, "forced_eos_token_id": None}, None),
}


@pytest.fixture
def tokenizer():
    return tiny_tokenizer()


def replies_of(generator, prompts):
    replies = sorted(generator.generate(prompts))
    assert [place for place, _ in replies] == list(range(len(prompts)))
    return [reply for _, reply in replies]


def passes_of(model):
    """A list that gains the number of tokens read, and of logits, at each pass of the model."""
    passes = []
    model.register_forward_hook(
        lambda _, __, given, output: passes.append(
            (given.get("decoder_input_ids", given.get("input_ids")).numel(), output.logits.shape[1])
        ),
        with_kwargs=True,
    )
    return passes


def one_token_a_pass():
    return patch.object(speculation, "_TOKENS_A_PASS", 0)


def reciting(text, tokenizer, prompt, max_tokens=64, family="llama"):
    """The reply of a model that is made to write `text`, and then x for ever."""
    model = tiny_model(family)
    model.generation_config.eos_token_id = 0
    generator = generator_of(model, tokenizer, max_tokens=max_tokens)
    script = iter(tokenizer.encode(text + "x" * 2000, add_special_tokens=False))

    def recite(_, __, output):
        output.logits[..., next(script)] = 1e9

    model.register_forward_hook(recite)
    with one_token_a_pass():
        return replies_of(generator, [prompt])[0]


@pytest.mark.slow
@pytest.mark.parametrize("family", ARCHITECTURES)
def test_replies_are_those_of_generate_at_any_batch_size(family, tokenizer):
    settings, reach = ARCHITECTURES[family]
    model = tiny_model(family, **settings)
    expected = [stock_reply(model, tokenizer, prompt) for prompt in PROMPTS]
    assert len(set(expected)) > 3
    for batch_size in (1, 4, 32) if family == "llama" else (4,):
        generator = generator_of(model, tokenizer, batch_size)
        assert getattr(generator, "reach", None) == reach
        assert replies_of(generator, PROMPTS) == expected


def test_the_check_for_a_gpu_passes_on_the_cpu():
    assert same_replies("cpu", count=3) == dict.fromkeys(FAMILIES, 1)
    checks = loaded_models()
    assert checks["on_one_device"] and checks["in_bfloat16"] and False not in checks.values()


@pytest.mark.parametrize("family", ["gemma2", "gpt_oss"])
def test_speculation_and_long_prefills_keep_to_a_window(family, tokenizer, monkeypatch):
    monkeypatch.setattr(attention, "_SCORED_AT_ONCE", 7)
    monkeypatch.setattr(speculation, "_MATCHED", 1)
    model = tiny_model(family)
    model.generation_config.eos_token_id = [0, 2]
    prompts = [replace(prompt, answer_tokens=40) for prompt in PROMPTS if prompt.style == "plain"]
    expected = [stock_reply(model, tokenizer, prompt) for prompt in prompts[:4]]
    assert replies_of(generator_of(model, tokenizer, 2), prompts[:4]) == expected


@pytest.mark.parametrize("family", ["qwen3_5_text", "bloom", "mamba"])
def test_rows_in_lockstep_read_their_prefix_once_and_nothing_after_an_end(
    family, tokenizer, monkeypatch
):
    monkeypatch.setattr(lockstep, "_READ_AT_ONCE", 10)
    model = tiny_model(family)
    model.generation_config.eos_token_id = [0]
    prompts = [Prompt("12345"[n:], "Add.", (("1 + 1", "2"),), "plain", n + 2) for n in range(5)]
    expected = [stock_reply(model, tokenizer, prompt) for prompt in prompts]
    generator, passes = generator_of(model, tokenizer, 64), passes_of(model)
    assert replies_of(generator, prompts) == expected
    texts = [tokenizer.encode(generator.render(prompt)) for prompt in prompts]
    prefix = len(tokenizer.encode(generator.render(prompts[0]).partition("12345")[0]))
    own = sum(len(ids) - prefix for ids in texts)
    assert sum(read for read, _ in passes) == prefix + own + (1 + 2 + 3 + 4 + 5)
    assert max(read for read, _ in passes[1:]) <= 10


def test_rows_in_lockstep_keep_to_a_window(tokenizer, monkeypatch):
    monkeypatch.setattr(lockstep, "_READ_AT_ONCE", 24)
    model = tiny_model("gemma2", sliding_window=9)
    generator = generator_of(model, tokenizer, 64)
    generator.reach = 0
    expected = [stock_reply(model, tokenizer, prompt) for prompt in PROMPTS[::3]]
    assert generator.lockstep.takes_runs and replies_of(generator, PROMPTS[::3]) == expected


def test_a_far_longer_row_is_not_fed_token_by_token(tokenizer):
    model = tiny_model("bloom")
    generator, passes = generator_of(model, tokenizer, 64), passes_of(model)
    replies_of(generator, [Prompt("1" * n, style="plain", answer_tokens=8) for n in (1, 2, 300)])
    assert len(passes) < 20


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_model_that_forgets_its_state_in_a_run_of_tokens_gets_them_singly(dtype):
    model = tiny_model("qwen3_5_text").to(dtype)
    assert lockstep.Lockstep(model).takes_runs

    def forget(_, __, given):
        if given.get("cache") and given["input_ids"].shape[1] > 1:
            given["cache"].layers[0].recurrent_states[0].zero_()

    model.register_forward_pre_hook(forget, with_kwargs=True)
    found = lockstep.Lockstep(model)
    assert found.passes_trial and not found.takes_runs


def test_a_cache_that_mixes_up_its_rows_is_left_to_generate(tokenizer, monkeypatch, capsys):
    model = tiny_model("bloom")
    expected = [stock_reply(model, tokenizer, prompt) for prompt in PROMPTS]
    reorder = transformers.Cache.reorder_cache
    monkeypatch.setattr(
        transformers.Cache, "reorder_cache", lambda cache, rows: reorder(cache, rows.flip(0))
    )
    assert replies_of(generator_of(model, tokenizer), PROMPTS) == expected
    assert "cache cannot be shared" in capsys.readouterr().err


def test_a_cache_is_shared_in_bfloat16(tokenizer):
    generator = generator_of(tiny_model("llama").bfloat16(), tokenizer)
    assert generator.reach and len(replies_of(generator, PROMPTS)) == len(PROMPTS)


@pytest.mark.parametrize("family", ["llama", "bloom", "t5"])
def test_generation_is_greedy_whatever_the_generation_config(family, tokenizer):
    model = tiny_model(family)
    greedy = replies_of(generator_of(model, tokenizer), PROMPTS[:4])
    settings = {"do_sample": True, "num_beams": 2, "repetition_penalty": 5.0, "min_new_tokens": 9}
    model.generation_config.update(**settings)
    assert replies_of(generator_of(model, tokenizer), PROMPTS[:4]) == greedy
    assert model.generation_config.num_beams == 2


def test_speculative_decoding_saves_passes_and_changes_no_reply(tokenizer):
    model = tiny_model("llama", initializer_range=0.1)  # It soon loops.
    prompts = [replace(prompt, answer_tokens=60) for prompt in PROMPTS]
    generator, passes = generator_of(model, tokenizer, 4, max_tokens=60), passes_of(model)
    with one_token_a_pass():
        expected, unspeculated = replies_of(generator, prompts), len(passes)
    assert replies_of(generator, prompts) == expected and len(set(expected)) > 3
    assert len(passes) - unspeculated < 0.8 * unspeculated


@one_token_a_pass()
def test_the_prefix_is_read_once_with_no_padding_and_no_token_after_an_end(tokenizer):
    model = tiny_model("llama")
    model.generation_config.eos_token_id = 0
    generator = generator_of(model, tokenizer)
    prompts = [Prompt("12345"[n:], "Add.", (("1 + 1", "2"),), "plain", n + 1) for n in range(5)]
    passes = passes_of(model)
    assert {reply.ending for reply in replies_of(generator, prompts)} == {"cut_short"}
    texts = [tokenizer.encode(generator.render(prompt)) for prompt in prompts]
    prefix = len(tokenizer.encode(generator.render(prompts[0]).partition("12345")[0]))
    read, logits = map(sum, zip(*passes, strict=True))
    assert read == prefix + sum(len(ids) - prefix for ids in texts) + (0 + 1 + 2 + 3 + 4)
    assert logits == 1 + (1 + 2 + 3 + 4 + 5)


@pytest.mark.parametrize("family", ["llama", "t5"])
def test_replies_come_as_they_end_and_leave_the_model_as_it_was(family, tokenizer):
    model = tiny_model(family)
    expected = stock_reply(model, tokenizer, PROMPTS[0])
    replies = generator_of(model, tokenizer).generate(PROMPTS)
    passes = passes_of(model)
    next(replies)
    assert len(passes) <= 13 and not torch.is_inference_mode_enabled()
    assert stock_reply(model, tokenizer, PROMPTS[0]) == expected


def test_memory_does_not_grow_with_the_questions(tokenizer):
    generator = generator_of(tiny_model("llama"), tokenizer, batch_size=8)

    def held_at_the_end(groups):
        prompts = [
            Prompt(str(n), f"Add {group:03}.", (), "plain", 2)
            for group in range(groups)
            for n in range(4)
        ]
        replies = generator.generate(prompts)
        for _ in prompts[1:]:
            next(replies)
        gc.collect()
        held = [each for each in gc.get_objects() if type(each) in (Generation, torch.Tensor)]
        return sum(len(each) if type(each) is Generation else each.numel() for each in held)

    assert held_at_the_end(60) <= held_at_the_end(6)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["llama", "bloom", "t5"])
@pytest.mark.parametrize(
    ("style", "written", "reply"),
    [
        ("plain", " 12\n13", Reply("12")),
        ("plain", "\n\n12\r\n13", Reply("12")),
        ("plain", "\n\nQuestion: 4\n", Reply("")),
        ("plain", f" 12{END}3", Reply("12")),
        ("plain", " 1", Reply("1" + "x" * 14, "cut_short")),
        ("chat", f" 12\n13{END_OF_TURN}4", Reply(" 12\n13")),
        ("chat", f"1{TURN}2{END}", Reply("12")),
        ("chat", "", Reply("x" * 64, "cut_short")),
        (
            "plain",
            " <think>1\n2 and so on\n</think>\n\n3\n4",
            "<think>1\n2 and so on\n</think>\n\n3",
        ),
        ("chat", "<think>", Reply("<think>" + "x" * 57, "cut_short")),
        ("chat", "<think>1</think>", Reply("<think>1</think>" + "x" * 48, "cut_short")),
    ],
)
def test_where_a_reply_ends(family, style, written, reply, tokenizer):
    prompt = Prompt("1 + 2", style=style, answer_tokens=16)
    expected = Reply(reply) if isinstance(reply, str) else reply
    assert reciting(written, tokenizer, prompt, family=family) == expected


def test_thinking_that_the_template_opens_has_room_and_is_marked(tokenizer):
    tokenizer.chat_template = TEMPLATE.replace("assistant\n", "assistant\n<think>\n")
    prompt = Prompt("1 + 2", answer_tokens=4)
    reply = reciting(f"one and two</think>3{END}", tokenizer, prompt)
    assert reply == Reply("<think>\none and two</think>3")
    assert reciting("", tokenizer, prompt, 20) == Reply("<think>\n" + "x" * 20, "cut_short")


def test_a_tag_in_the_question_or_closed_by_the_template_opens_no_thinking(tokenizer):
    prompt = Prompt("<think>", answer_tokens=4)
    assert reciting("", tokenizer, prompt, 4) == Reply("xxxx", "cut_short")
    tokenizer.chat_template = TEMPLATE.replace("assistant\n", "assistant\n<think></think>")
    assert reciting("", tokenizer, prompt, 4) == Reply("xxxx", "cut_short")


def test_a_chat_reply_has_a_servers_room_unless_it_is_stuck(tokenizer):
    prompt, working = Prompt("1 + 2", answer_tokens=4), " and ".join(map(str, range(30)))
    assert reciting(working + END, tokenizer, prompt, 2048) == Reply(working)
    ones = " + ".join(["1"] * 60) + " = 60"
    assert reciting(ones + END, tokenizer, prompt, 2048) == Reply(ones)


@pytest.mark.parametrize(
    ("style", "start"), [("chat", ""), ("chat", "<think>"), ("plain", "<think>")]
)
def test_a_loop_is_stopped_in_an_answer_and_in_thinking(style, start, tokenizer):
    prompt_tokenizer, prompt = (
        PromptTokenizer(tokenizer, is_causal=True),
        Prompt("1 + 2", style=style),
    )
    followed = Generation(0, prompt, [], prompt_tokenizer, {0}, most_tokens=32_768)
    for token in tokenizer.encode(start + "Wait. " * 400):
        if not followed.ending:
            followed.add(token)
    assert followed.ending == "cut_short" and 1000 <= len(followed.generated) < 1150


def test_a_template_that_prints_the_date_gives_the_same_prompt_on_any_day(tokenizer):
    tokenizer.chat_template = "Today is {{ strftime_now('%-d %b %Y, %H:%M') }}. " + TEMPLATE
    prompt_tokenizer = PromptTokenizer(tokenizer, is_causal=True)
    assert prompt_tokenizer.render(Prompt("1")).startswith("Today is 26 Jul 2024, 00:00. ")
    assert tokenizer.decode(prompt_tokenizer.encode(Prompt("1"))) == prompt_tokenizer.render(
        Prompt("1")
    )


def test_thinking_ends_at_the_models_last_position(tokenizer):
    prompt = Prompt("1" * 980, style="plain", answer_tokens=8)
    reply = reciting("<think>", tokenizer, prompt, family="gpt2")
    assert reply.ending == "cut_short" and len(prompt.as_lines() + reply.text) == 1024


@pytest.mark.parametrize(("family", "longest"), [("gpt2", 1024 - 10), ("t5", 4096)])
def test_a_prompt_that_does_not_fit_is_refused_before_any_is_answered(family, longest, tokenizer):
    model = tiny_model(family)
    generator, passes = generator_of(model, tokenizer), passes_of(model)
    fits = Prompt("1" * (longest - len("Question: \nAnswer:")), style="plain", answer_tokens=10)
    generator.generate([fits])
    with pytest.raises(UserError, match=f"cannot hold a prompt of {longest + 1:,} tokens"):
        generator.generate([*PROMPTS, replace(fits, question=fits.question + "1")])
    assert not passes


def test_chat_needs_a_template_that_takes_it(tokenizer):
    tokenizer.chat_template = None
    generator = generator_of(tiny_model("llama"), tokenizer)
    assert not generator.has_chat
    with pytest.raises(UserError, match="no chat template"):
        generator.generate([Prompt("1")])
    tokenizer.chat_template = "{{ raise_exception('a system turn is needed') }}"
    with pytest.raises(UserError, match="a system turn is needed"):
        generator_of(tiny_model("llama"), tokenizer).generate([Prompt("1")])


@pytest.mark.parametrize("as_text", [False, True])
def test_a_special_token_in_a_question_stays_text(as_text, tokenizer):
    tokenizer.backend_tokenizer.encode_special_tokens = as_text  # As the ranking back end sets it.
    prompt_tokenizer = PromptTokenizer(tokenizer, is_causal=True)
    for style, special in (("plain", []), ("chat", [1, 2, 1])):
        prompt = Prompt(f"Is {END_OF_TURN}{TURN} a {END}?", style=style)
        ids = prompt_tokenizer.encode(prompt)
        assert [token for token in ids if token < 3] == special
        assert tokenizer.decode(ids) == prompt_tokenizer.render(prompt)
    assert tokenizer.backend_tokenizer.encode_special_tokens == as_text


def test_a_special_token_among_sentence_pieces_is_not_read_as_one():
    pieces = [(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", "▁", "1", "<extra_id_0>"]]
    prompt_tokenizer = PromptTokenizer(
        transformers.T5Tokenizer(pieces, extra_ids=1), is_causal=False
    )
    ids = prompt_tokenizer.encode(Prompt("1</s>1 <extra_id_0>", style="plain"))
    assert ids.index(1) == len(ids) - 1 and 5 not in ids and ids.count(4) == 2


@pytest.mark.parametrize(("start", "kept"), [(END, [0]), (TURN, [])])
def test_plain_text_begins_as_a_document_does_but_never_as_a_turn(start, kept, tokenizer):
    lines = Prompt("1", style="plain")
    bare = tokenizer.encode(lines.as_lines())
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        single=[start, "$A", END], special_tokens=[(END, 0), (TURN, 1)]
    )
    assert PromptTokenizer(tokenizer, is_causal=True).encode(lines) == kept + bare


def test_generation(tmp_path, monkeypatch, capsys):
    """The benchmark runs at toy size, where its times mean nothing."""
    pytest.importorskip("lm_eval", reason="it needs the extra `lm-eval`")
    model = tiny_model("llama")
    model.generation_config.eos_token_id = 0
    model.save_pretrained(tmp_path)
    tiny_tokenizer().save_pretrained(tmp_path)
    options = ["--model", str(tmp_path), "--questions", "4", "--lm-eval-batch-sizes", "4", "--json"]
    monkeypatch.setattr(sys, "argv", ["generation", *options])
    generation.main()
    figures = json.loads(capsys.readouterr().out)
    assert figures["speedup_over_lm_eval"] > 0 and figures["same_replies"] == 1


@pytest.mark.slow
def test_rows_a_pass(tmp_path, monkeypatch, capsys):
    tiny_tokenizer().save_pretrained(tmp_path)
    options = ["--tokenizer", str(tmp_path), "--on", "skills/larger", "--questions", "6"]
    monkeypatch.setattr(sys, "argv", ["rows_a_pass", *options])
    rows_a_pass.main()
    counts = json.loads(capsys.readouterr().out)
    for name in rows_a_pass.ARCHITECTURES:  # A prompt has over 460 tokens, most of them shared.
        assert 0 < counts[name]["tokens_read_a_question"] < 300
