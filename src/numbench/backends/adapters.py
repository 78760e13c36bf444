"""Merge an adapter that peft saved, such as LoRA, into its base model's weights.

After that the model is a plain one, which can be packed, fine-tuned and saved like any other.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers.utils import find_adapter_config_file

from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.io.files import read_json
from numbench.io.model_folders import ADAPTER_CONFIG, has_weights, named_base

_PREFIX = "base_model.model."
_LABEL_ROWS = re.compile(r"(classifier|score|out_proj|logits_proj)\.weight")


@dataclass
class Adapter:
    """An adapter's files. Its base model is the one beside it, or else the one that it names."""

    name: str
    folder: Path

    @cached_property
    def settings(self) -> dict[str, Any]:
        return read_json(self.folder / ADAPTER_CONFIG)

    @cached_property
    def base(self) -> EncoderSettings | None:
        """The base model that the adapter names, or None if the base weights lie beside it."""
        if has_weights(self.folder):
            return None
        if not (named := named_base(self.folder)):
            raise self._refusal("it names no base model", "Put the base model's files beside it.")
        base = EncoderSettings(model=named, revision=self.settings.get("revision"))
        if find_adapter_config_file(named, revision=base.revision):
            raise self._refusal(f"its base model, {named}, is an adapter too")
        return base

    @cached_property
    def weights(self) -> dict[str, torch.Tensor]:
        """The adapter's tensors, named as in the base model."""
        from peft import load_peft_weights

        if not any(self.folder.glob("adapter_model.*")):
            raise self._refusal("adapter_model.safetensors is missing", "Copy it again.")
        stored = load_peft_weights(str(self.folder), device="cpu")
        return {name.removeprefix(_PREFIX): tensor for name, tensor in stored.items()}

    def label_count(self) -> int | None:
        """Return the number of labels, or None if the adapter has no classification head."""
        if self.settings.get("task_type") != "SEQ_CLS":
            return None
        outputs = [len(rows) for name, rows in self.weights.items() if _LABEL_ROWS.search(name)]
        return min(outputs, default=None)  # DistilBERT's wider `pre_classifier` matches too.

    def holder_of(self, *files: str) -> EncoderSettings:
        """Return the adapter's folder if it has one of these files, and else the base model."""
        if self.base is None or any((self.folder / file).is_file() for file in files):
            return EncoderSettings(model=str(self.folder))
        return self.base

    @contextmanager
    def base_alone(self) -> Iterator[EncoderSettings]:
        """Yield the base model without the adapter's files, which transformers would attach."""
        if self.base:
            yield self.base
            return
        with tempfile.TemporaryDirectory() as links:
            for file in self.folder.iterdir():
                if not file.name.startswith("adapter_"):
                    Path(links, file.name).symlink_to(file.absolute())
            yield EncoderSettings(model=links)

    def merged_into(self, model: Any) -> Any:
        """Return the base model with the adapter merged into its weights."""
        from peft import PeftConfig, PeftModel

        config = PeftConfig.from_pretrained(str(self.folder))
        if config.is_prompt_learning or config.is_adaption_prompt:
            raise self._unmergeable()
        self._add_its_tokens(model)
        try:
            adapted = PeftModel(model, config)
            loading = adapted.load_adapter(str(self.folder), "default", torch_device="cpu")
        except (KeyError, RuntimeError, ValueError) as error:
            cause = " ".join(str(error).split())[:200]
            raise self._refusal(f"it does not fit its base model ({cause})") from None
        if unfit := [*loading.unexpected_keys, *loading.missing_keys]:
            raise self._refusal(f"it does not fit its base model, at {unfit[0]}")
        tied = _untie(adapted)
        try:
            model = adapted.merge_and_unload()
        except (AttributeError, NotImplementedError):
            raise self._unmergeable() from None
        output = model.get_output_embeddings()
        if tied and output is not None:
            if torch.equal(output.weight, model.get_input_embeddings().weight):
                model.tie_weights()
            else:
                model.config.tie_word_embeddings = False
        return model.requires_grad_().eval()

    def _add_its_tokens(self, model: Any) -> None:
        """Resize the model's embeddings if the adapter was trained with added tokens."""
        table = model.get_input_embeddings()
        name = next(name for name, module in model.named_modules() if module is table)
        for key in (f"{name}.weight", f"{name}.base_layer.weight"):
            if key in self.weights and len(self.weights[key]) != len(table.weight):
                model.resize_token_embeddings(len(self.weights[key]), mean_resizing=False)

    def _unmergeable(self) -> UserError:
        reason = f"this {self.settings['peft_type']} adapter cannot be merged into weights"
        return self._refusal(reason, "Serve it, and give `numbench eval` its --url.")

    def _refusal(
        self, reason: str, mend: str = "Check base_model_name_or_path in adapter_config.json."
    ) -> UserError:
        return UserError(f"the adapter {self.name} cannot be used: {reason}. {mend}")


def _untie(model: torch.nn.Module) -> bool:
    """Give each module its own copy of any tied weight, and return whether there was one.

    Otherwise a change to the output layer would reach the word vectors too.
    """
    seen: set[int] = set()
    was_tied = False
    for module in model.modules():
        for name, weight in list(module.named_parameters(recurse=False)):
            if id(weight) in seen:
                setattr(module, name, torch.nn.Parameter(weight.detach().clone()))
                was_tied = True
            seen.add(id(weight))
    return was_tied
