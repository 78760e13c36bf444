"""Save a classifier of the masking study so that transformers loads it."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import AddedToken
from torch import nn

from numbench.backends.trained.build import load_arm_model
from numbench.backends.trained.classifier import Classifier
from numbench.backends.trained.store import read_description
from numbench.io.errors import UserError
from numbench.text.arms import placeholder_tokens


def export_classifier(folder: Path, target: Path) -> None:
    """Write the model and its tokenizer, after checking that they give the same outputs."""
    description = read_description(folder)
    if description["task"] != "labels" or "encoding" in description:
        raise UserError(
            f"{folder} is no classifier with plain tokens, so transformers has no class for it."
        )
    ours = load_arm_model(folder).cpu()
    assert isinstance(ours, Classifier)
    tokens = placeholder_tokens(description["token"])
    tokenizer = _tokenizer(folder, ours, tokens)
    theirs = _model(folder, ours, len(tokenizer) - len(tokens))
    ids = tokenizer(f"Call {tokens[0]} now", return_tensors="pt")["input_ids"]
    with torch.inference_mode():
        first = theirs.base_model(ids).last_hidden_state[:, 0]
        if not torch.allclose(theirs(ids).logits, ours.head(first), atol=1e-5):
            raise _other_head(folder, theirs)
    theirs.save_pretrained(target)
    tokenizer.save_pretrained(target)


def _tokenizer(folder: Path, ours: Classifier, tokens: list[str]) -> Any:
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "tokenizer.json"),
        model_max_length=min(ours.window, ours.tokenizer.positions),
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=True,
    )
    tokenizer.pad_token_id = ours.encoder.body.config.pad_token_id
    tokenizer.add_tokens([AddedToken(token, lstrip=True, normalized=False) for token in tokens])
    return tokenizer


def _model(folder: Path, ours: Classifier, words: int) -> Any:
    """Put our weights into transformers' classifier, whose pooler or head has the same layers."""
    weights, table = ours.encoder.body.state_dict(), ours.encoder.table.weight
    known = ours.encoder.body.config.vocab_size
    rows = torch.cat([table[:words], table[known:]])  # A table can have more rows than words.
    config = transformers.AutoConfig.from_pretrained(folder, vocab_size=len(rows))
    config.id2label = dict(enumerate(ours.labels))
    config.label2id = {label: at for at, label in enumerate(ours.labels)}
    theirs = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    name = next(name for name, x in ours.encoder.body.named_parameters() if x is table)
    theirs.base_model.load_state_dict(weights | {name: rows}, strict=False)
    prefix = f"{theirs.base_model_prefix}."
    layers = [
        layer
        for name, layer in theirs.named_modules()
        if isinstance(layer, nn.Linear) and f"{name.removeprefix(prefix)}.weight" not in weights
    ]
    head = [layer for layer in ours.head if isinstance(layer, nn.Linear)]
    if [(x.weight.shape, x.bias is None) for x in layers] != [
        (x.weight.shape, False) for x in head
    ]:
        raise _other_head(folder, theirs)
    for layer, trained in zip(layers, head, strict=True):
        layer.load_state_dict(trained.state_dict())
    return theirs


def _other_head(folder: Path, theirs: Any) -> UserError:
    return UserError(
        f"{folder} cannot be exported: {type(theirs).__name__} has another head than the one that "
        "was trained. Train a BERT, RoBERTa or XLM-RoBERTa."
    )
