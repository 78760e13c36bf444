"""Reading params.yaml. A stage validates the part that it reads, and depends on no other."""

from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import PydanticCustomError
from ruamel.yaml import YAML, YAMLError

from numbench.io.errors import UserError, suggest
from numbench.io.paths import PARAMS

# Hyphens, dots and `@` break DVC's stage names, and `__` parts a cell from its encoder.
Name = Annotated[str, Field(pattern=r"^[a-z0-9]+(_[a-z0-9]+)*$")]


class Settings(BaseModel):
    """A part of params.yaml. An unknown key or a value of the wrong type is refused."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


S = TypeVar("S", bound=Settings)


def refusal(reason: str) -> PydanticCustomError:
    """Return a validator's error whose message is `reason` alone, without the value."""
    return PydanticCustomError("refused", "{reason}", {"reason": reason})


def read_yaml(path: Path = PARAMS) -> dict[str, Any]:
    """Read the mapping in a YAML file, by default params.yaml."""
    if not path.is_file():
        raise UserError(f"{path}: no such file. Go to a workspace, or make one: numbench init DIR")
    return parse_yaml(path.read_bytes(), str(path))


def parse_yaml(text: bytes, name: str) -> dict[str, Any]:
    """Parse a mapping as YAML 1.2, which DVC reads too: there `3e-5` is a number."""
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        raise UserError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise UserError(f"{name} must be a mapping of names to values.")
    return content


def parse_settings(model: type[S], content: object, key: str = "", file: Path | str = PARAMS) -> S:
    """Check `content`, which stands at `key` in `file`, and return it as a `model`."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the better hint.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    place = [part for part in problem["loc"] if part != "[key]"]
    name = ".".join(map(str, [key, *place] if key else place))
    if problem["type"] == "extra_forbidden":
        reason = f"unknown key. {suggest(place[-1], _keys_at(model, place[:-1]))}"
    elif problem["type"] == "literal_error":
        choices = problem["ctx"]["expected"].split("'")[1::2]
        reason = f"{problem['input']!r} is not known. {suggest(problem['input'], choices)}"
    elif problem["type"] == "refused":
        reason = problem["msg"]
    elif problem["type"] == "missing":
        reason = "this key is missing. Add it."
    elif problem["type"] == "dict_type" and _is_list_of_names(problem["input"]):
        # DVC can give a default to a mapping that is left out, and to no list.
        mapping = ", ".join(f"{entry}: {{}}" for entry in problem["input"])
        reason = f"write the list as {{{mapping}}}."
    else:
        reason = f"{problem['msg']}, not {problem['input']!r}."
    raise UserError(f"{file}: {name}: {reason}")


def _is_list_of_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(entry, str) for entry in value)


def _keys_at(model: type[BaseModel], place: list[int | str]) -> list[str]:
    for part in place:
        if part in model.model_fields:
            model = _model_within(model.model_fields[str(part)].annotation) or model
    return [field.alias or name for name, field in model.model_fields.items()]


def _model_within(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_within, get_args(annotation))), None)
