"""Change a pretrained tokenizer so that a text has the same tokens in training and afterwards.

Training tokenizes a prompt, its answer and the words between numerals apart. Whatever uses the
saved model tokenizes a text whole.
"""

import json
from typing import Any

import transformers
from tokenizers import Regex, Tokenizer, pre_tokenizers

from numbench.backends.decoder.tokenizer import DecoderTokenizer
from numbench.decoders.common.encoding import Encoding

_PROBE = "372+945=1,317.5, or 60% of 8 legs"
_ROLES = ("bos_token", "eos_token", "pad_token", "unk_token")


def without_prefix_space(tokenizer: Any) -> Any:
    """Return a tokenizer that puts no space before a text, as SentencePiece would."""
    settings = json.loads(tokenizer.backend_tokenizer.to_str())
    steps = {name: _adding_no_space(settings[name]) for name in ("normalizer", "pre_tokenizer")}
    if settings | steps == settings:
        return tokenizer
    return _like(tokenizer, Tokenizer.from_str(json.dumps(settings | steps)))


def splitting_digits(tokenizer: Any) -> Any:
    """Return a copy of a tokenizer that gives each digit a token of its own."""
    backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    digits = pre_tokenizers.Split(Regex("[0-9]"), "isolated")
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [digits, *filter(None, [backend.pre_tokenizer])]
    )
    return _like(tokenizer, backend)


def gives_tokens_of_training(tokenizer: Any, encoding: Encoding) -> bool:
    """Return whether a saved tokenizer, used alone, splits a text with numerals as training did."""
    whole = tokenizer.backend_tokenizer.encode(_PROBE, add_special_tokens=False).ids
    of_training = DecoderTokenizer(tokenizer, encoding).encode([(_PROBE, None)]).tokens.tolist()
    start = tokenizer.backend_tokenizer.encode(_PROBE).special_tokens_mask.index(0)
    return of_training[start:] == whole


def _adding_no_space(step: dict[str, Any] | None) -> dict[str, Any] | None:
    """Return a normalizer or pre-tokenizer of tokenizer.json with its prefix space turned off."""
    if step is None or step["type"] == "Prepend":
        return None
    changed = dict(step)
    for name, off in (("prepend_scheme", "never"), ("add_prefix_space", False)):
        if name in step:
            changed[name] = off
    for name in ("normalizers", "pretokenizers"):
        if name in step:
            changed[name] = list(filter(None, map(_adding_no_space, step[name])))
    return changed


def _like(tokenizer: Any, backend: Tokenizer) -> Any:
    """Wrap `backend` with the special tokens of `tokenizer`.

    The plain class is used, since a model's own class rebuilds its steps on loading.
    """
    roles = {name: getattr(tokenizer, name) for name in _ROLES}
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **roles)
