"""The further fields that a user passes to a server or a chat template, as `request`."""

import json
import re
from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, JsonValue

from numbench.config.base import refusal

_OURS = {
    "model": "Name the model as usual",
    "messages": "Use `system` or `prompt`",
    "max_tokens": "Use the setting `max_tokens`",
    "max_completion_tokens": "Use the setting `max_tokens`",
    "n": "Leave it out",
    "stream": "Leave it out",
}
_NAME_OF_A_SECRET = re.compile(
    r"api.?key|secret|password|authorization|credential|(access|auth|api|hf|session).?(key|token)$"
    r"|^(key|token|headers|extra_headers)$",
    re.IGNORECASE,
)
_START_OF_A_SECRET = re.compile(r"Bearer \S{8}|(sk-|hf_)[\w-]{16}")


def _checked(fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Refuse a field that numbench sets, or that looks like a secret. Sort the others."""
    if name := next((name for name in fields if name in _OURS), None):
        raise refusal(f"numbench sets `{name}` itself. {_OURS[name]}.")
    if name := next(_secrets_in(fields), None):
        raise refusal(
            f"`{name}` looks like a secret, and these fields are stored with the results. Put a "
            "key in a variable, and name that with --key-variable or in NUMBENCH_KEYS."
        )
    try:  # Sorted, so that the order of the fields is no part of a reply's key.
        return json.loads(json.dumps(fields, sort_keys=True, allow_nan=False))
    except ValueError:
        raise refusal("JSON has no NaN and no infinity. Write a finite number.") from None


def _secrets_in(value: JsonValue, name: str = "") -> Iterator[str]:
    """Yield the name of each field, at any depth, that seems to hold a secret."""
    is_named = _NAME_OF_A_SECRET.search(name)
    if is_named or (isinstance(value, str) and _START_OF_A_SECRET.match(value)):
        yield name
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _secrets_in(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _secrets_in(inner, name)


RequestFields = Annotated[dict[str, JsonValue], AfterValidator(_checked)]
