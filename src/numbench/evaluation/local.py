"""A model that runs in this process. Its config says which back end it needs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from numbench.backends import pretrained
from numbench.backends.likelihood.causal import CausalBackend
from numbench.backends.likelihood.seq2seq import Seq2SeqBackend
from numbench.backends.protocol import Backend
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings, Training
from numbench.evaluation.masked import MaskedBackend
from numbench.io.errors import UserError
from numbench.training.device import choose_device, configure_process, describe_device


def find_local_model(
    entry: ModelEntry, training: Training | None
) -> tuple[dict[str, Any], Callable[[], Backend]]:
    """What is known of a model from its config, and a function that loads its weights."""
    pretrained.quieten_transformers()
    source = EncoderSettings(model=entry.model, revision=entry.revision)
    kind = _kind(source)
    if training:
        configure_process(training := entry.within(training))

    def load() -> Backend:
        if kind == "masked":
            return MaskedBackend.load(source, training)
        return _load_likelihood(kind, source, entry, training.precision if training else "auto")

    return {"kind": kind, **pretrained.identify(source), "device": describe_device()}, load


def _kind(source: EncoderSettings) -> pretrained.Kind:
    if Path(source.model, "encoder.json").is_file():  # The pipeline wrote it.
        return "masked"
    with pretrained.explaining_failure(source.model):
        config = pretrained.load("AutoConfig", source)
    if (kind := pretrained.kind_of(config)) is None:
        raise UserError(
            f"{source.model} cannot be used: it is a {config.model_type} model. Name a masked, "
            "causal or sequence-to-sequence language model."
        )
    return kind


def _load_likelihood(
    kind: pretrained.Kind, source: EncoderSettings, entry: ModelEntry, precision: str
) -> Backend:
    """`auto` is float32 on any device: in 16 bits, rounding reorders close candidates."""
    dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
    auto_class = "AutoModelForCausalLM" if kind == "causal" else "AutoModelForSeq2SeqLM"
    model, tokenizer = pretrained.load_whole(auto_class, source, dtype)
    model.to(choose_device())
    backend = (
        CausalBackend(model, tokenizer, entry.batch_size, entry.left_only)
        if kind == "causal"
        else Seq2SeqBackend(model, tokenizer, entry.batch_size)
    )
    backend.try_cache()
    return backend
