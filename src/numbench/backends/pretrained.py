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


def load(auto_class: str, source: EncoderSettings, **options: Any) -> Any:
    """A config, tokenizer or model, by the name of its class in transformers."""
    return getattr(transformers, auto_class).from_pretrained(
        source.model, revision=source.revision, trust_remote_code=False, **options
    )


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
        tokenizer = load("AutoTokenizer", source)
        model, loading = load(auto_class, source, dtype=dtype, output_loading_info=True)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise UserError(f"{source.model} cannot be used: it has no files for a fast tokenizer.")
    if missing := sorted(loading["missing_keys"]):
        raise UserError(
            f"{source.model} cannot be used: some of its weights are missing, such as {missing[0]}."
        )
    return model.eval(), tokenizer


def identify(source: EncoderSettings) -> dict[str, str]:
    """A model's name and its commit on the Hub; for a folder, its name and a hash of its files."""
    folder = Path(source.model)
    if folder.is_dir():
        return {"model": folder.resolve().name, "revision": digest_files([folder])}
    config = transformers.utils.cached_file(source.model, "config.json", revision=source.revision)
    return {"model": source.model, "revision": Path(config).parent.name}
