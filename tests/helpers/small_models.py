"""Language models and classifiers that tests make for themselves. No network."""

import random

import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

from helpers.support import ANIMALS, animal_rows

END = "<|end|>"
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "initializer_range": 0.3}
ATTENDING = SIZES | {"num_attention_heads": 2, "intermediate_size": 64}
FAMILIES = {
    "gpt2": ATTENDING | {"max_position_embeddings": 160},
    "llama": ATTENDING | {"num_key_value_heads": 1},
    "mistral": ATTENDING | {"num_key_value_heads": 1, "sliding_window": 6},
    "bloom": ATTENDING,  # Positions come from ALiBi.
    "mamba": SIZES | {"state_size": 4},  # It has no attention.
}
TEXTS = [text for text, _ in animal_rows(100)] + ["It costs $.50 or $.75, not 1,250.5"] * 20


def make_causal(folder, family="gpt2", steps=0):
    """Random weights or, after some `steps`, a model that knows how many legs each animal has."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    if family != "gpt2":  # A token for each digit, and for the space before it.
        digits = pre_tokenizers.Digits(individual_digits=True)
        backend.pre_tokenizer = pre_tokenizers.Sequence([digits, backend.pre_tokenizer])
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=340, special_tokens=[END], initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(TEXTS, trainer)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=END)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = FAMILIES[family] | {"bos_token_id": 0, "eos_token_id": 0}
    sizes |= {"initializer_range": 0.05} if steps else {}
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **sizes)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    tokenizer.pad_token = END
    texts = [f"{END}The {animal} has {legs} legs." for animal, legs in ANIMALS.items()]
    ids = tokenizer(texts, padding=True, return_tensors="pt")["input_ids"]
    optimiser = torch.optim.Adam(model.parameters(), 0.004)
    for _ in range(steps):
        optimiser.zero_grad()
        model(ids, labels=ids).loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    return folder


def make_t5(folder, sentinels=2, steps=0):
    """Random weights or, after some `steps`, a model that fills any gap with 4."""
    words = [*(f"▁{word}" for word in [*"The has legs 4 12".split(), *ANIMALS]), "km", "▁km"]
    pieces = ["<pad>", "</s>", "<unk>", "▁", *words, *"0123456789.,$"]
    pieces += [f"<extra_id_{number}>" for number in reversed(range(sentinels))]
    tokenizer = transformers.T5Tokenizer([(piece, -1.0) for piece in pieces], extra_ids=sentinels)
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 2, "num_heads": 2}
    config = transformers.T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **sizes)
    model = transformers.T5ForConditionalGeneration(config).eval()
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    texts = [f"{text[:at]} <extra_id_0> {text[at:]}" for at, text in enumerate(TEXTS[:8])]
    for _ in range(steps):
        spans = ["<extra_id_0> 4 <extra_id_1>"] * len(texts)
        optimiser.zero_grad()
        model(
            **tokenizer(texts, text_target=spans, padding=True, return_tensors="pt")
        ).loss.backward()
        optimiser.step()
    model.save_pretrained(folder)
    return folder


_GROUPED = ATTENDING | {"num_key_value_heads": 1, "head_dim": 16}
_SEEING = ATTENDING | {"image_size": 8, "patch_size": 4}
_TWO_STACKS = {
    f"{stack}_{size}": value
    for stack in ("encoder", "decoder")
    for size, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 64}.items()
}
# Each one's config, and its tokenizer's options. <pad> is token 1, and </s> token 2.
CLASSIFIERS = {
    "bert": (ATTENDING | {"max_position_embeddings": 40}, {}),
    "roberta": (ATTENDING | {"max_position_embeddings": 42}, {"padding_side": "left"}),
    "gpt2": (ATTENDING | {"max_position_embeddings": 40}, {"padding_side": "left"}),
    "llama": (_GROUPED | {"pad_token_id": 2}, {}),
    "mistral": (_GROUPED | {"pad_token_id": None}, {"pad_token": None}),
    "gemma3": ({"text_config": _GROUPED, "vision_config": _SEEING}, {"padding_side": "left"}),
    "gemma3_text": (_GROUPED, {"padding_side": "left"}),
    "xlnet": ({"d_model": 32, "n_layer": 2, "n_head": 2, "initializer_range": 0.3}, {}),
    "bart": (_TWO_STACKS | {"d_model": 32, "init_std": 0.3}, {}),
}


def make_classifier(folder, family):
    """A sequence classifier with random weights and eight labels, in which a word is a token."""
    sizes, options = CLASSIFIERS[family]
    words = ["<s>", "<pad>", "</s>", "<unk>", *"The has legs".split(), *ANIMALS, *"0123456789"]
    backend = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, "<unk>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    if family in ("bert", "roberta", "bart"):
        backend.post_processor = processors.BertProcessing(("</s>", 2), ("<s>", 0))
    roles = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"} | options
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **roles).save_pretrained(folder)
    tokens = {"vocab_size": len(words), "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    if "text_config" in sizes:
        sizes = sizes | {"text_config": tokens | sizes["text_config"], "mm_tokens_per_image": 4}
    else:
        sizes = tokens | sizes
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, num_labels=8, **sizes)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return folder


def adapt(model, folder, targets="all-linear", **options):
    """Save a random adapter, and return the model as peft runs it."""
    import peft

    torch.manual_seed(0)
    config = peft.LoraConfig(target_modules=targets, init_lora_weights=False, **options)
    adapted = peft.get_peft_model(model, config).eval()
    adapted.save_pretrained(folder)
    return adapted


def texts_of_many_lengths():
    """Some are too long, and some hold the tokens that mark an end or padding."""
    draw, words = random.Random(0), [*ANIMALS, *"0123456789", "has", "legs"]
    texts = [" ".join(draw.choices(words, k=draw.choice([2, 3, 5, 9, 60]))) for _ in range(30)]
    return [*texts, "dog </s> 4", "dog 4 </s>", "crab 8 <pad>"]
