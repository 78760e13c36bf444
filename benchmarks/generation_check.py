"""Hold the writers to transformers' own `generate` on a device, with tiny random models."""

import random
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from numbench.backends.generation.base import TextGenerator
from numbench.backends.generation.causal import CausalGenerator
from numbench.backends.generation.seq2seq import Seq2SeqGenerator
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
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": GROUPED,
    "gpt2": _ATTENDING,
    "gpt_neox": _ATTENDING,
    "mistral": GROUPED | {"sliding_window": 78},  # Some prompts pass it, and some replies.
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
    settings = FAMILIES.get(family, {}) | tokens | {"decoder_start_token_id": 0} | settings
    config = transformers.AutoConfig.for_model(family, vocab_size=259, **settings)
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
