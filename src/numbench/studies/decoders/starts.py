"""Write a task's start: the config, tokenizer and origin that all its methods begin from."""

import inspect
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from numbench.backends import pretrained
from numbench.backends.decoder.building import ORIGIN, Origin, Weights, load_start
from numbench.backends.decoder.pretrained_tokenizer import without_prefix_space
from numbench.backends.decoder.tokenizer import RUN_OF_DIGITS
from numbench.config.training import EncoderSettings
from numbench.decoders.common.encoding import Encoding
from numbench.decoders.common.loss import Loss
from numbench.io.errors import UserError, suggest
from numbench.io.files import digest_text, write_json
from numbench.studies.decoders.params import DecoderModel

# Two layers of width 128. A `config` without a `model_type` changes these.
SMALL: dict[str, Any] = {
    "model_type": "gpt2",
    "n_layer": 2,
    "n_embd": 128,
    "n_head": 4,
    "n_inner": 256,
    "n_positions": 512,
    "activation_function": "relu",
    "initializer_range": 0.05,
    "resid_pdrop": 0.0,
    "embd_pdrop": 0.0,
    "attn_pdrop": 0.0,
}
_END = "<|end|>"
_MOST_TOKENS = 2000
_PROBE = "It is 1234567, or 89."


def write_start(model: DecoderModel, texts: Iterable[str], folder: Path, key: str) -> None:
    """Write a model's start. A model with random weights learns its tokenizer from `texts`."""
    pretrained.quieten_transformers()
    if model.name:
        config, tokenizer, origin = _pretrained(model.name, model.revision)
    else:
        config, tokenizer, origin = _from_nothing(model.config, texts, key)
    if pretrained.kind_of(config) != "causal" or tokenizer.eos_token_id is None:
        raise UserError(f"{key}: {origin['model']} is no causal language model. Name one.")
    tokenizer.chat_template = None  # It is trained on plain lines.
    config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    write_json(folder / ORIGIN, origin)


def require_suited(
    start: Path, loss: type[Loss], encoding: Encoding, method: str, key: str
) -> None:
    """Refuse a method that this model, or its tokenizer's numbers, would make meaningless."""
    config, tokenizer = load_start(start)
    loss_name = method.partition("_")[0]
    if encoding.is_tokenizers_own and loss.needs_digits:
        pieces = [piece for piece in tokenizer.tokenize(_PROBE) if RUN_OF_DIGITS.search(piece)]
        if any(len(piece) > 1 for piece in pieces):
            shown = " | ".join(tokenizer.convert_tokens_to_string([piece]) for piece in pieces)
            raise UserError(
                f"{key}: {loss_name} needs a token for each digit, and this tokenizer splits "
                f"1234567 and 89 into {shown.strip()}. Use {loss_name}_digits, not {method}."
            )
    forward = transformers.MODEL_FOR_CAUSAL_LM_MAPPING[type(config)].forward
    if encoding.has_own_positions and "position_ids" not in inspect.signature(forward).parameters:
        raise UserError(
            f"{key}: {method} sets position ids, and a {config.model_type} model takes none. "
            "Leave it out of this task's `methods`."
        )


def _pretrained(name: str, revision: str | None) -> tuple[Any, Any, Origin]:
    source = EncoderSettings(model=name, revision=revision)
    pretrained.download(source)
    with pretrained.explaining_failure(name):
        config, tokenizer = pretrained.load_config(source), pretrained.load_tokenizer(source)
    about = pretrained.identify(source)
    weights: Weights = {
        "model": name,
        "revision": None if Path(name).is_dir() else about["revision"],
    }
    return config, without_prefix_space(tokenizer), {**about, "weights": weights}


def _from_nothing(given: dict[str, Any], texts: Iterable[str], key: str) -> tuple[Any, Any, Origin]:
    settings = dict(given if "model_type" in given else SMALL | given)
    if (kind := settings.pop("model_type")) not in transformers.CONFIG_MAPPING:
        raise UserError(
            f"{key}.config: transformers has no model_type '{kind}'. Try gpt2 or llama."
        )
    usual = transformers.AutoConfig.for_model(kind)
    for name in settings:
        if not hasattr(usual, name):
            hint = suggest(name, usual.to_diff_dict())
            raise UserError(f"{key}.config: a {kind} model has no `{name}`. {hint}")
    tokenizer = _learn_tokenizer(texts, settings.get("vocab_size", _MOST_TOKENS))
    settings |= {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, **settings, pad_token_id=None)
    layers = config.num_hidden_layers
    sizes = f"{layers} layer{'s' if layers > 1 else ''} of width {config.hidden_size}"
    name = f"a {kind} model from nothing, with {sizes}"
    return config, tokenizer, {"model": name, "revision": digest_text(sorted(settings.items()))}


def _learn_tokenizer(texts: Iterable[str], size: int) -> Any:
    """Train a BPE tokenizer on the text between numerals, so that all encodings share it."""
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[_END],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    backend.train_from_iterator((x for text in texts for x in RUN_OF_DIGITS.split(text)), trainer)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=_END)
