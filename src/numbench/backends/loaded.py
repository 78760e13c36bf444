"""Wrap a transformers model that the caller has loaded, and leave the caller's own as it is.

The back ends swap layers, add hooks and change a tokenizer's settings. So they get a copy of the
modules, which shares the weights' memory with the original.
"""

import copy
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import transformers
from torch import nn

from numbench.backends import pretrained
from numbench.backends.device import choose_device, describe_machine
from numbench.backends.kernels import chosen_kernels
from numbench.backends.loading import require_suited
from numbench.backends.local import find_local_model, wrap_generative
from numbench.backends.model import Model
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings, Training
from numbench.io.errors import UserError
from numbench.io.provenance import Provenance


@contextmanager
def loaded_model(
    given: Any, tokenizer: Any, entry: ModelEntry, training: Training
) -> Iterator[Model]:
    """Yield a loaded model as a `Model`. Without a tokenizer, it gets the one of its name."""
    model = _sharing_weights(_without_wrapper(given)).eval()
    tokenizer = copy.deepcopy(tokenizer) if tokenizer else _tokenizer_of(model)
    if not getattr(tokenizer, "is_fast", False):
        raise UserError("`tokenizer` must be a fast tokenizer of transformers.")
    # Its weights may have been trained since the last call, so no two calls share a record.
    about: Provenance = {"model": entry.model, "revision": f"in memory ({secrets.token_hex(4)})"}
    kind = pretrained.kind_of(model.config)
    if kind in ("causal", "seq2seq") and model.can_generate():
        if entry.precision:
            raise UserError("a loaded model is asked in its own precision. Leave `precision` out.")
        about |= {"kind": kind, **describe_machine(), "kernels": chosen_kernels(model.device)}
        if model.device.type != choose_device().type:
            about["device"] = str(model.device)
        yield require_suited(wrap_generative(entry, about, model, tokenizer), entry)
        return
    if given is not _without_wrapper(given):
        raise UserError("only a generative model can have its adapter apart. Merge it first.")
    with tempfile.TemporaryDirectory() as folder:  # The back ends of encoders read a folder.
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        found = find_local_model(entry.model_copy(update={"model": folder}), training, None)
        yield require_suited(replace(found, about=found.about | about), entry)


def _without_wrapper(model: Any) -> Any:
    """Return the transformers model, which holds a peft adapter's layers too, or refuse it."""
    if hasattr(model, "get_base_model"):
        if model.active_peft_config.is_prompt_learning:
            raise UserError(
                "a model with prompt tuning cannot be used. Serve it, and give its url."
            )
        model = model.get_base_model()
    if not isinstance(model, transformers.PreTrainedModel):
        raise UserError(
            f"a {type(model).__name__} is no model. Give a name, a folder or a transformers model."
        )
    if getattr(model, "is_quantized", False):
        raise UserError("a quantised model cannot be used. Serve it, and give its url.")
    return model


def _sharing_weights(model: Any) -> Any:
    """Copy a model's modules and config, with new parameters on the same memory."""
    shared: dict[int, Any] = {id(buffer): buffer for buffer in model.buffers()}
    shared |= {id(x): nn.Parameter(x.detach(), requires_grad=False) for x in model.parameters()}
    return copy.deepcopy(model, shared)


def _tokenizer_of(model: Any) -> Any:
    if not model.name_or_path:
        raise UserError("this model has no name to find its tokenizer by. Give `tokenizer`.")
    with pretrained.explaining_failure(model.name_or_path, "tokenizer of"):
        return pretrained.load_tokenizer(EncoderSettings(model=model.name_or_path))
