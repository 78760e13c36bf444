"""Check an encoder and copy it into the workspace, so that later stages need no network."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from numbench.backends.descriptions import ENCODER_FILE, EncoderDescription
from numbench.backends.masked.encoder import Encoder, WordHead
from numbench.backends.masked.end_to_end import EndToEnd
from numbench.backends.masked.packed import FAMILIES
from numbench.backends.masked.rows import first_position
from numbench.backends.pretrained import (
    explaining_failure,
    identify,
    kind_of,
    load_config,
    load_model,
    load_tokenizer,
    quieten_transformers,
)
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.io.files import atomic_folder, write_json
from numbench.text import find_numerals

_PROBES = ("The bridge, built in 1932, is 503 metres long.", "It has 8 lanes.")
_UNLIMITED = 100_000


def fetch_encoder(settings: EncoderSettings, target: Path) -> None:
    """Save an encoder in `target`, with an encoder.json that says what it supports."""
    quieten_transformers()
    tokenizer, model, has_word_head = _load(settings)
    probe = tokenizer(list(_PROBES))["input_ids"]
    texts, body = list(map(np.array, probe)), model.base_model
    if not Encoder(body, packs=False).gives_own_outputs(EndToEnd(), texts):
        raise _refusal(settings, "it does not give the same output for word vectors as for ids")
    is_known = model.config.model_type in FAMILIES
    packs = is_known and Encoder(body, packs=True).gives_own_outputs(EndToEnd(), texts)
    about: EncoderDescription = {
        **identify(settings),
        "packs": packs,
        "has_word_head": has_word_head and _head_comes_apart(model, probe[0]),
        "positions": _positions(tokenizer, model),
        "mask_id": tokenizer.mask_token_id,
        "unknown_id": tokenizer.unk_token_id or 0,
        "continues_words": True,
        "numerals": _numeral_tokens(tokenizer),
    }
    with atomic_folder(target) as folder:
        (model if about["has_word_head"] else model.base_model).save_pretrained(folder)
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
        write_json(folder / ENCODER_FILE, about)


def _load(settings: EncoderSettings) -> tuple[Any, Any, bool]:
    """Return the tokenizer, the model, and whether its head is pretrained; or refuse the model."""
    with explaining_failure(settings.model, "encoder"):
        config = load_config(settings)
        if (kind := kind_of(config)) != "masked":
            instead = " It cannot be fine-tuned here, but `numbench eval` takes it as it comes."
            reason = f"it is a {config.model_type} model, not a two-way encoder"
            raise UserError(f"{_refusal(settings, reason)}{instead if kind else ''}")
        tokenizer = load_tokenizer(settings)
        model, missing = load_model("AutoModelForMaskedLM", settings, torch.float32)
    if not tokenizer.is_fast or tokenizer.mask_token_id is None:
        raise _refusal(settings, "it has no fast tokenizer with a mask token")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise _refusal(settings, "its tokenizer files are missing")
    if any(key.startswith(f"{model.base_model_prefix}.") for key in missing):
        raise _refusal(settings, "some of its weights are missing")
    return tokenizer, model.eval(), not missing


def _refusal(settings: EncoderSettings, reason: str) -> UserError:
    return UserError(
        f"{settings.model} cannot be used: {reason}. "
        "Name a masked language model, such as google-bert/bert-base-uncased."
    )


@torch.no_grad()
def _head_comes_apart(model: Any, ids: list[int]) -> bool:
    """Return whether `WordHead` and the output rows together give the model's own logits."""
    expected = model(torch.tensor([ids])).logits[0]
    vectors = model.base_model(torch.tensor([ids])).last_hidden_state[0]
    output = model.get_output_embeddings()
    try:
        logits = output(WordHead(copy.deepcopy(model))(vectors))
        return torch.allclose(logits, expected, atol=1e-3, rtol=1e-3)
    except (AttributeError, TypeError, ValueError, RuntimeError):
        return False


def _positions(tokenizer: Any, model: Any) -> int:
    """Return the length of the longest sequence that the model takes."""
    positions = getattr(model.config, "max_position_embeddings", _UNLIMITED)
    return int(min(positions - first_position(model.base_model), tokenizer.model_max_length))


def _numeral_tokens(tokenizer: Any) -> list[tuple[int, float]]:
    """Return the id and value of each token that is a whole numeral, so not `##12`."""
    tokens = []
    for token, token_id in tokenizer.get_vocab().items():
        word = token.lstrip("Ġ▁")
        found = find_numerals(word)
        if found and found[0].text == word:
            tokens.append((token_id, found[0].value))
    return sorted(tokens)
