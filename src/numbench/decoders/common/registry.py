"""Find and build a decoder's loss and encoding, and refuse a pair that has no meaning."""

from collections.abc import Mapping
from itertools import product
from typing import Any, TypeVar

import torch
from pydantic import TypeAdapter, ValidationError

from numbench.config.base import Settings, parse_settings
from numbench.decoders.common.encoding import Encoding, Setup, ValueEncoding
from numbench.decoders.common.loss import Loss
from numbench.io.errors import UserError
from numbench.io.importing import import_named, reporting_failure
from numbench.io.paths import PARAMS

Part = Mapping[str, Any]  # A loss or an encoding in a model's settings: `class` and `options`.
T = TypeVar("T", Loss, Encoding)

DIGITS = tuple("0123456789")
MARKS = (".", ",")
_PROBES = ("7", "1234567", "10.25")


def make_encoding(part: Part, key: str = "encoding", **setup: Any) -> Encoding:
    """Build an encoding. `key` is where its options stand in params.yaml."""
    kind = find_encoding(part)
    options = parse_settings(kind.Options, part["options"], key)
    with reporting_failure(part["class"]):
        return kind(Setup(options, **setup))


def make_loss(part: Part, digit_tokens: list[int], key: str = "loss") -> Loss:
    """Build a loss. `key` is where its options stand in params.yaml."""
    kind = find_loss(part)
    options = parse_settings(kind.Options, part["options"], key)
    with reporting_failure(part["class"]):
        return kind(options, torch.tensor(digit_tokens))


def find_loss(part: Part) -> type[Loss]:
    return _find(part["class"], Loss)


def find_encoding(part: Part) -> type[Encoding]:
    return _find(part["class"], Encoding)


def option_choices(name: str, parts: Mapping[str, Part]) -> list[dict[str, Part]]:
    """List a method's loss and encoding with each combination of the options that are lists."""
    key = f"decoders.methods.{name}"
    losses = _choices(parts["loss"], find_loss(parts["loss"]).Options, f"{key}.loss")
    options = find_encoding(parts["encoding"]).Options
    encodings = _choices(parts["encoding"], options, f"{key}.encoding")
    return [{"loss": loss, "encoding": encoding} for loss, encoding in product(losses, encodings)]


def check_method(name: str, settings: Mapping[str, Any], pair: tuple[str, str]) -> Encoding:
    """Refuse wrong options, an encoding that loses numerals, and a loss that does not suit it.

    `pair` has the names of the method's loss and encoding.
    """
    key = f"decoders.methods.{name}"
    loss = make_loss(settings["loss"], list(range(10)), f"{key}.loss")
    encoding = make_encoding(settings["encoding"], f"{key}.encoding")
    loss_name, encoding_name = pair
    with reporting_failure(settings["encoding"]["class"]):
        fault = _fault_in_spelling(encoding) or _why_unsuited(loss, encoding)
    if fault:
        told = fault.format(loss=loss_name, encoding=encoding_name)
        raise UserError(f"{PARAMS}: {key}: {told}")
    return encoding


def _choices(part: Part, options: type[Settings], key: str) -> list[Part]:
    values = {}
    for name, given in part["options"].items():
        is_choice = isinstance(given, list) and not _takes(options, name, given)
        values[name] = given if is_choice else [given]
        if not values[name]:
            raise UserError(f"{PARAMS}: {key}.{name} is an empty list. Give it a value.")
    chosen = (dict(zip(values, each, strict=True)) for each in product(*values.values()))
    return [{**part, "options": each} for each in chosen]


def _takes(options: type[Settings], name: str, value: list[Any]) -> bool:
    """Tell whether an option takes this list as one value, as a list of sizes would be."""
    field = options.model_fields.get(name)
    if field is None or field.annotation is None:
        return False
    try:
        TypeAdapter(field.annotation).validate_python(value)
    except ValidationError:
        return False
    return True


def _fault_in_spelling(encoding: Encoding) -> str:
    for numeral in () if isinstance(encoding, ValueEncoding) else _PROBES:
        tokens = encoding.spell(numeral)
        if not {*tokens} <= {*DIGITS, *MARKS, *encoding.new_tokens}:
            return f"{{encoding}} spells {numeral} with a token that is not in its `new_tokens`."
        if float(encoding.read(tokens)) != float(numeral):
            return f"{{encoding}} does not read {numeral} back. Make `read` undo `spell`."
    return ""


def _why_unsuited(loss: Loss, encoding: Encoding) -> str:
    mend = "Use {loss}_digits, or cel_{encoding}."
    if loss.needs_digits and sum(x in DIGITS for x in encoding.spell(_PROBES[1])) < 7:
        return f"{{loss}} needs a token for each digit, and {{encoding}} has none. {mend}"
    if loss.needs_places and type(encoding).places is Encoding.places:
        return f"{{loss}} needs each digit's place value, which {{encoding}} does not give. {mend}"
    return ""


def _find(path: str, base: type[T]) -> type[T]:
    found = import_named(path, base.__name__.lower())
    if not (isinstance(found, type) and issubclass(found, base)):
        raise UserError(f"{path} is not a subclass of numbench.decoders.{base.__name__}.")
    return found
