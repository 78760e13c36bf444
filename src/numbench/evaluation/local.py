"""A model that runs in this process. Its config says which back end it needs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from numbench.backends import pretrained
from numbench.backends.likelihood.causal import CausalBackend
from numbench.backends.likelihood.seq2seq import Seq2SeqBackend
from numbench.backends.memory import explaining_full_memory
from numbench.backends.protocol import Backend
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings, Training
from numbench.evaluation.masked import MaskedBackend
from numbench.io.errors import UserError
from numbench.training.device import choose_device, configure_process, describe_device
from numbench.training.models.store import is_trained_model, read_description
from numbench.training.precision import auto_precision, chosen_precision


def find_local_model(
    entry: ModelEntry, training: Training | None
) -> tuple[dict[str, Any], Callable[[], Backend]]:
    """What is known of a model from its config, and a function that loads its weights."""
    pretrained.quieten_transformers()
    source = EncoderSettings(model=entry.model, revision=entry.revision)
    with pretrained.explaining_failure(source.model):
        config = pretrained.load_config(source)
    kind = _kind(source, config)
    if training:
        configure_process(training := entry.within(training))
    precision = _precision(kind, source, config, training)

    def load() -> Backend:
        if kind == "masked":
            return MaskedBackend.load(source, training)
        return _load_likelihood(kind, source, entry, precision)

    where = {"device": describe_device(), "precision": precision}
    return {"kind": kind, **pretrained.identify(source), **where}, load


def _kind(source: EncoderSettings, config: Any) -> pretrained.Kind:
    if Path(source.model, "encoder.json").is_file():  # The pipeline wrote it.
        return "masked"
    if (kind := pretrained.kind_of(config)) is None:
        raise UserError(
            f"{source.model} cannot be used: it is a {config.model_type} model. Name a masked, "
            "causal or sequence-to-sequence language model."
        )
    return kind


def _precision(
    kind: pretrained.Kind, source: EncoderSettings, config: Any, training: Training | None
) -> str:
    """What the model will run in. One that the pipeline trained runs as it was trained."""
    if is_trained_model(folder := Path(source.model)):
        return chosen_precision(read_description(folder)["training"]["precision"])
    if training and training.precision != "auto":
        return training.precision
    if kind != "masked":
        return "float32"  # On any device: in 16 bits, rounding reorders close candidates.
    return auto_precision(config) if training else chosen_precision("auto")


def _load_likelihood(
    kind: pretrained.Kind, source: EncoderSettings, entry: ModelEntry, precision: str
) -> Backend:
    dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
    auto_class = "AutoModelForCausalLM" if kind == "causal" else "AutoModelForSeq2SeqLM"
    model, tokenizer = pretrained.load_whole(auto_class, source, dtype)
    halved = ", or evaluate it with --precision bfloat16" if dtype == torch.float32 else ""
    with explaining_full_memory(f"the model does not fit in memory. Name a smaller one{halved}."):
        model.to(choose_device())
    backend = (
        CausalBackend(model, tokenizer, entry.batch_size, entry.left_only)
        if kind == "causal"
        else Seq2SeqBackend(model, tokenizer, entry.batch_size)
    )
    backend.try_cache()
    return backend
