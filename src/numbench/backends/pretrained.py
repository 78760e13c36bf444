"""Find, identify and load a pretrained model of transformers, from the Hub or a folder."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Literal

import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from transformers.utils import find_adapter_config_file

from numbench.backends.adapters import Adapter
from numbench.backends.descriptions import Identity
from numbench.config.training import EncoderSettings
from numbench.io.errors import UserError
from numbench.io.files import digest_files
from numbench.io.model_folders import WEIGHTS, has_weights

Kind = Literal["masked", "causal", "seq2seq"]
DeviceMap = dict[str, Any] | None  # The device of each module, by its name. None is the host.
_CONFIG_AND_TOKENIZER = ["*.json", "*.txt", "*.model", "*.spm", "*.tiktoken", "*.jinja"]
_NOT_COMPUTED = ("softcap", "s_aux", "position_bias", "alibi", "indices")


def quieten_transformers() -> None:
    """Turn off transformers' warnings and progress bars, which would bury ours."""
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


def model_folder(source: EncoderSettings) -> Path:
    """Return the folder with a model's files. A Hub model is downloaded, in one format only."""
    if (folder := Path(source.model)).is_dir():
        return folder
    for weights in WEIGHTS:
        wanted = [*_CONFIG_AND_TOKENIZER, "adapter_model.*", weights]
        found = snapshot_download(
            source.model, revision=source.revision, allow_patterns=wanted, ignore_patterns="*/*"
        )
        if has_weights(folder := Path(found)):
            break
    return folder


def find_adapter(source: EncoderSettings) -> Adapter | None:
    """Return the adapter in a folder or a Hub repository, if there is one."""
    if find_adapter_config_file(source.model, revision=source.revision) is None:
        return None
    return Adapter(source.model, model_folder(source))


def load_config(source: EncoderSettings) -> Any:
    """Load a model's config, or its base model's if it is an adapter. Refuse a quantised one."""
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
    """Load a model's tokenizer, or its base model's if it is an adapter without one."""
    if adapter := find_adapter(source):
        source = adapter.holder_of("tokenizer_config.json", "tokenizer.json")
    return _load("AutoTokenizer", source)


def load_model(
    auto_class: str, source: EncoderSettings, dtype: torch.dtype, device_map: DeviceMap = None
) -> tuple[Any, set[str]]:
    """Load a model, with any adapter merged. Return it and the names of its missing weights."""
    options = {"dtype": dtype, "device_map": device_map, "output_loading_info": True}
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
    """Load a config, tokenizer or model with the class of transformers that has this name."""
    return getattr(transformers, auto_class).from_pretrained(
        source.model, revision=source.revision, trust_remote_code=False, **options
    )


def download(source: EncoderSettings) -> None:
    """Download a model's files into the Hub's cache, without loading its weights."""
    with explaining_failure(source.model):
        load_config(source)  # A model that will be refused is not downloaded first.
        model_folder(source)
        if (adapter := find_adapter(source)) and adapter.base:
            model_folder(adapter.base)


def kind_of(config: Any) -> Kind | None:
    """Return the kind of language model that a config describes, or None for any other model."""
    if config.is_encoder_decoder:
        return (
            "seq2seq"
            if type(config) in transformers.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING
            else None
        )
    is_decoder = getattr(config, "is_decoder", False)  # BERT can be set up as one.
    if type(config) in transformers.MODEL_FOR_MASKED_LM_MAPPING and not is_decoder:
        return "masked"
    is_causal = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
    return "causal" if is_causal or _is_for_text_and_images(config) else None


def generative_class(config: Any) -> str:
    """Name the class of transformers that loads a causal or sequence-to-sequence model."""
    if config.is_encoder_decoder:
        return "AutoModelForSeq2SeqLM"
    if type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING:
        return "AutoModelForCausalLM"
    return "AutoModelForImageTextToText"


def _is_for_text_and_images(config: Any) -> bool:
    """Return whether a model is a causal one with an encoder of images before it."""
    sees_images = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    return sees_images and config.get_text_config() is not config


def load_whole(
    auto_class: str, source: EncoderSettings, dtype: torch.dtype, device_map: DeviceMap = None
) -> tuple[Any, Any]:
    """Load a model and its tokenizer, and refuse the model if any weight is missing."""
    with explaining_failure(source.model):
        tokenizer = load_tokenizer(source)
        model, missing = load_model(auto_class, source, dtype, device_map)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise UserError(f"{source.model} cannot be used: it has no files for a fast tokenizer.")
    if missing:
        raise UserError(
            f"{source.model} cannot be used: some of its weights are missing, such as "
            f"{min(missing)}."
        )
    return model.eval(), tokenizer


def identify(source: EncoderSettings) -> Identity:
    """Return a model's name and revision: its commit on the Hub, or a hash of its folder.

    An adapter whose base model lies elsewhere also has that `base`.
    """
    folder, adapter = Path(source.model), find_adapter(source)
    if folder.is_dir():
        found: Identity = {"model": folder.resolve().name, "revision": digest_files([folder])}
    else:
        name = "adapter_config.json" if adapter else "config.json"
        file = transformers.utils.cached_file(source.model, name, revision=source.revision)
        found = {"model": source.model, "revision": Path(file).parent.name}
    if adapter and adapter.base:
        found["base"] = "{model} at {revision}".format(**identify(adapter.base))
    return found


def positions_of(config: Any) -> int | None:
    """Return the most tokens that a model's config says it takes."""
    return getattr(config, "max_position_embeddings", None) or getattr(config, "max_seq_len", None)


def require_plain_attention(mask: torch.Tensor | None, options: dict[str, Any]) -> None:
    """Raise an error if a model needs a feature that numbench's attention functions lack."""
    if mask is not None or any(options.get(name) is not None for name in _NOT_COMPUTED):
        raise NotImplementedError("this model's attention is more than a softmax of products")
