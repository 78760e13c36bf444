"""Finding a pretrained model on the Hub or in a folder, and telling what kind it is."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Literal

import torch
import transformers
from safetensors import SafetensorError

from numbench.backends.adapters import find_adapter
from numbench.backends.model_files import model_folder
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.io.files import digest_files

Kind = Literal["masked", "causal", "seq2seq"]


def quieten_transformers() -> None:
    """Turn off its notes and progress bars, which would bury ours."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


@contextmanager
def explaining_failure(name: str, what: str = "model") -> Iterator[None]:
    """Turn a failure to load a model into one message."""
    try:
        yield
    except UserError:
        raise
    except (SafetensorError, UnpicklingError, EOFError, json.JSONDecodeError) as error:
        raise _damaged(name, error) from None
    except RuntimeError as error:
        if not re.search("PytorchStreamReader|unexpected EOF", str(error)):  # From a .bin file.
            raise
        raise _damaged(name, error) from None
    except (OSError, ValueError) as error:
        if "trust_remote_code" in str(error):
            raise UserError(
                f"{name} cannot be used: it needs its own code, and remote code is never run. "
                "Serve it, and give `numbench eval` its --url."
            ) from None
        raise UserError(
            f"cannot load the {what} {name}. Check its name, its revision and the "
            f"network, or name a folder. The cause: {str(error).splitlines()[0]}"
        ) from None


def _damaged(name: str, error: Exception) -> UserError:
    return UserError(
        f"a file of the model {name} is cut short or damaged. Copy or download it again. "
        f"The cause: {str(error).partition(chr(10))[0] or type(error).__name__}"
    )


def load_config(source: EncoderSettings) -> Any:
    """A model's config; for an adapter that has none, its base model's. Refuse a quantised one."""
    if source.model.endswith(".gguf") or _holds_only_gguf(Path(source.model)):
        raise _quantised(source, "GGUF")
    adapter = find_adapter(source)
    of_base = None
    if adapter and adapter.base:
        with explaining_failure(f"{adapter.base.model}, which {source.model} adapts", "base model"):
            of_base = _load("AutoConfig", adapter.base)
    config = _load("AutoConfig", adapter.holder_of("config.json") if adapter else source)
    of_weights = of_base or config
    for part in (of_weights, of_weights.get_text_config()):
        if how := getattr(part, "quantization_config", None):
            raise _quantised(source, how.get("quant_method", "see its config.json"))
    if hasattr(config, "quantization_config"):  # QLoRA was trained on a quantised copy.
        del config.quantization_config
    if adapter and (labels := adapter.label_count()):
        config.num_labels = labels  # This keeps their names, if there are as many.
        config.architectures = ["PeftModelForSequenceClassification"]
    return config


def _holds_only_gguf(folder: Path) -> bool:
    return any(folder.glob("*.gguf")) and not (folder / "config.json").is_file()


def _quantised(source: EncoderSettings, method: str) -> UserError:
    return UserError(
        f"{source.model} cannot be used: its weights are quantised ({method}). Name the model "
        "that it was made from, or serve it and give `numbench eval` its --url."
    )


def load_tokenizer(source: EncoderSettings) -> Any:
    """A model's tokenizer; for an adapter that has none, its base model's."""
    if adapter := find_adapter(source):
        source = adapter.holder_of("tokenizer_config.json", "tokenizer.json")
    return _load("AutoTokenizer", source)


def load_model(
    auto_class: str, source: EncoderSettings, dtype: torch.dtype
) -> tuple[Any, set[str]]:
    """A model with its adapter, if it has one, and the names of the weights that it lacks."""
    options = {"dtype": dtype, "output_loading_info": True}
    if not (adapter := find_adapter(source)):
        model, loading = _load(auto_class, source, **options)
        return model, set(loading["missing_keys"])
    options |= {"config": load_config(source), "ignore_mismatched_sizes": True}
    with adapter.base_alone() as base:
        model, loading = _load(auto_class, base, **options)
    model.name_or_path = source.model
    untrained = {*loading["missing_keys"], *(name for name, *_ in loading["mismatched_keys"])}
    supplied = {name.replace(".base_layer.", ".") for name in adapter.weights}
    return adapter.merged_into(model), untrained - supplied


def _load(auto_class: str, source: EncoderSettings, **options: Any) -> Any:
    """A config, tokenizer or model, by the name of its class in transformers."""
    return getattr(transformers, auto_class).from_pretrained(
        source.model, revision=source.revision, trust_remote_code=False, **options
    )


def download(source: EncoderSettings) -> None:
    """Put all that loading a model takes from the Hub in its cache, and load no weights."""
    with explaining_failure(source.model):
        load_config(source)  # A model that will be refused is not downloaded first.
        model_folder(source)
        if (adapter := find_adapter(source)) and adapter.base:
            model_folder(adapter.base)


def kind_of(config: Any) -> Kind | None:
    """The kind of language model that a config describes. BERT can be set up as a decoder."""
    if config.is_encoder_decoder:
        return (
            "seq2seq"
            if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
            else None
        )
    is_decoder = getattr(config, "is_decoder", False)
    if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not is_decoder:
        return "masked"
    return "causal" if type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING else None


def load_whole(auto_class: str, source: EncoderSettings, dtype: torch.dtype) -> tuple[Any, Any]:
    """A model with every one of its weights pretrained, and its tokenizer."""
    with explaining_failure(source.model):
        tokenizer = load_tokenizer(source)
        model, missing = load_model(auto_class, source, dtype)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise UserError(f"{source.model} cannot be used: it has no files for a fast tokenizer.")
    if missing:
        raise UserError(
            f"{source.model} cannot be used: some of its weights are missing, such as "
            f"{min(missing)}."
        )
    return model.eval(), tokenizer


def identify(source: EncoderSettings) -> dict[str, str]:
    """A model's name and its commit on the Hub; for a folder, its name and a hash of its files.

    An adapter whose base model lies elsewhere also has that `base`.
    """
    folder, adapter = Path(source.model), find_adapter(source)
    if folder.is_dir():
        found = {"model": folder.resolve().name, "revision": digest_files([folder])}
    else:
        name = "adapter_config.json" if adapter else "config.json"
        file = transformers.utils.cached_file(source.model, name, revision=source.revision)
        found = {"model": source.model, "revision": Path(file).parent.name}
    if adapter and adapter.base:
        found["base"] = "{model} at {revision}".format(**identify(adapter.base))
    return found


def positions_of(config: Any) -> int | None:
    """The most tokens that a model's config says it takes."""
    return getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None)
