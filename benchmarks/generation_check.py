"""Hold the writers to transformers' own `generate` on a device, with tiny random models."""

import random
import tempfile
from typing import Any
from unittest.mock import patch

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from numbench.backends import placement
from numbench.backends.generation.base import TextGenerator
from numbench.backends.generation.causal import CausalGenerator
from numbench.backends.generation.seq2seq import Seq2SeqGenerator
from numbench.backends.half_precision import compute_in_float32
from numbench.config.training import EncoderSettings
from numbench.tasks.prompt import Prompt, Reply, Style

END, TURN, END_OF_TURN = "<|end|>", "<|turn|>", "<|over|>"
CHAT_TOKENS = 10
TEMPLATE = (
    "{% for turn in messages %}<|turn|>{{ turn.role }}\n{{ turn.content }}<|over|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.3}
_ATTENDING = _SIZES | {"num_attention_heads": 4, "intermediate_size": 64}
GROUPED = _ATTENDING | {"num_key_value_heads": 2, "head_dim": 8}
_UNTIED = GROUPED | {"tie_word_embeddings": False}  # Or a random model repeats one token.
_HYBRID = {
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": GROUPED,
    "gpt2": _ATTENDING,
    "gpt_neox": _ATTENDING,
    "mistral": GROUPED | {"sliding_window": 78},  # Some prompts pass it, and some replies.
    "gemma2": _UNTIED | {"sliding_window": 20, "attn_logit_softcapping": 0.5},
    "gpt_oss": _UNTIED | {"sliding_window": 20, "num_local_experts": 4, "num_experts_per_tok": 2},
    "qwen3_5_text": _UNTIED | _HYBRID,
    "bloom": _ATTENDING,
    "mamba": _SIZES | {"state_size": 4},
    "t5": {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "initializer_factor": 3.0},
}


def tiny_tokenizer() -> Any:
    """A token for each byte, three special ones, and a chat template."""
    pieces = [END, TURN, END_OF_TURN, *sorted(pre_tokenizers.ByteLevel.alphabet())]
    backend = Tokenizer(models.BPE({piece: token for token, piece in enumerate(pieces)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens(pieces[:3])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token=END, chat_template=TEMPLATE
    )


def tiny_model(family: str, **settings: Any) -> Any:
    """Random weights. A tenth of the tokens end a reply, so that rows end at different steps."""
    torch.manual_seed(0)
    tokens = dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], 0)
    tokens |= {"decoder_start_token_id": 0, "vocab_size": 259}
    settings = FAMILIES.get(family, {}) | tokens | settings
    config = transformers.AutoConfig.for_model(family, **settings)
    kind = "Seq2SeqLM" if config.is_encoder_decoder else "CausalLM"
    model = getattr(transformers, f"AutoModelFor{kind}").from_config(config).eval()
    model.generation_config.eos_token_id = [0, 2, *range(230, 256)]
    return model


def generator_of(
    model: Any, tokenizer: Any, batch_size: int = 4, max_tokens: int = CHAT_TOKENS
) -> TextGenerator:
    kind = Seq2SeqGenerator if model.config.is_encoder_decoder else CausalGenerator
    return kind(model, tokenizer, batch_size, max_tokens)


def mixed_prompts(count: int) -> list[Prompt]:
    """Sums of several lengths, in both styles, after different solved examples or none."""
    draw = random.Random(0)
    beginnings: list[tuple[Style, tuple[tuple[str, str], ...]]] = [
        ("plain", (("1 + 2", "3"), ("5 + 4", "9"))),
        ("chat", (("7 + 1", "8"),)),
        ("plain", ()),
    ]
    prompts = []
    for place in range(count):
        style, solved = beginnings[place % len(beginnings)]
        question = f"{draw.randrange(10 ** draw.randint(1, 9))} + {draw.randrange(100)}"
        prompts.append(Prompt(question, "", solved, style, answer_tokens=draw.randint(6, 12)))
    return prompts


def stock_reply(model: Any, tokenizer: Any, prompt: Prompt) -> Reply:
    """The reply that `generate` gives to one prompt alone."""
    if prompt.style == "chat":
        turns = prompt.as_turns()
        read = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
    else:
        read = tokenizer(prompt.as_lines(), return_tensors="pt")
    ids = read["input_ids"].to(model.device)
    most = CHAT_TOKENS if prompt.style == "chat" else prompt.answer_tokens
    (row,) = model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=most).tolist()
    written = row[1 if model.config.is_encoder_decoder else ids.shape[1] :]
    has_ended = written[-1] in model.generation_config.eos_token_id
    text = tokenizer.decode(written[:-1] if has_ended else written, skip_special_tokens=True)
    if prompt.style == "plain":
        line, line_end, _ = text.lstrip().partition("\n")
        text, has_ended = line.strip(), has_ended or bool(line_end)
    return Reply(text, "finished" if has_ended else "cut_short")


def same_replies(device: str | torch.device, count: int = 12) -> dict[str, float]:
    """For each architecture, the share of replies that are `generate`'s. All should be 1."""
    tokenizer, prompts, shares = tiny_tokenizer(), mixed_prompts(count), {}
    for family in FAMILIES:
        model = tiny_model(family).to(device)
        replies = dict(generator_of(model, tokenizer).generate(prompts))
        expected = [stock_reply(model, tokenizer, prompt) for prompt in prompts]
        shares[family] = sum(replies[at] == reply for at, reply in enumerate(expected)) / count
    return shares


def loaded_models() -> dict[str, bool | None]:
    """Whether a model that was saved in bfloat16 lies where it should, and answers as on the host.

    It is spread by making the cards seem too small for it. With one card, that is None.
    """
    tokenizer, prompts = tiny_tokenizer(), mixed_prompts(12)
    saved = tiny_model("llama", num_hidden_layers=8).bfloat16()

    def load(dtype: torch.dtype) -> Any:
        return placement.load_on_device("AutoModelForCausalLM", source, dtype)[0]

    def answers_alike(model: Any) -> bool:
        writer = generator_of(model, tokenizer)
        return bool(getattr(writer, "reach", 0)) and dict(writer.generate(prompts)) == expected

    with tempfile.TemporaryDirectory() as folder:
        saved.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        source = EncoderSettings(model=folder)
        on_the_host = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
        expected = dict(generator_of(on_the_host, tokenizer).generate(prompts))
        whole, halved = load(torch.float32), load(torch.bfloat16)
        ids = torch.arange(20, 60)[None]
        is_mixed = compute_in_float32(halved)
        exact = on_the_host(ids).logits
        error = (halved(ids.to(halved.device)).logits.cpu() - exact).std() / exact.std()
        checks: dict[str, bool | None] = {
            "on_one_device": whole.device == placement.choose_device() and answers_alike(whole),
            "in_bfloat16": is_mixed and halved.dtype == torch.bfloat16 and bool(error < 0.1),
            "on_several_cards": None,
        }
        if torch.cuda.device_count() > 1 and whole.device.type == "cuda":
            with patch.object(placement, "card_bytes", lambda _: whole.get_memory_footprint()):
                spread = load(torch.float32)
            cards = {weight.device for weight in spread.parameters()}
            checks["on_several_cards"] = len(cards) > 1 and answers_alike(spread)
    return checks
