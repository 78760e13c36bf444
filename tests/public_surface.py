"""Print what the numbench on the path offers: names, commands, flags and parameters, a line each.

A later version must print every line of an earlier one.
"""

import importlib
import importlib.util
import inspect
from typing import Literal, get_args, get_origin

import typer.main

from numbench.cli.main import app

# The members of public classes that the docs offer. The others are internal.
MEMBERS = {
    "NumeralPredictor": "load predict",
    "Method": "loss distributions rankings chooses_epoch_by_loss Options",
    "VocabularyMethod": "loss logits distributions rankings",
    "Distribution": "__init__ likeliest quantile probability",
    "Setup": "width",
    "Backend": "rank",
}


def describe_callable(name, thing):
    yield name
    if inspect.isroutine(thing):
        parameters = inspect.signature(thing).parameters.values()
        yield f"{name} needs {[p.name for p in parameters if p.default is p.empty]}"
        for at, parameter in enumerate(parameters):
            yield f"{name} takes {at}: {parameter.name}={parameter.default!r} {parameter.kind}"


def names():
    for package in ("text", "scoring", "inference", "methods", "backends"):
        if importlib.util.find_spec(f"numbench.{package}") is None:  # It came later.
            continue
        module = importlib.import_module(f"numbench.{package}")
        for name in getattr(module, "__all__", ()):
            thing, path = getattr(module, name), f"{package}.{name}"
            yield from describe_callable(path, thing)
            if hasattr(thing, "_fields"):  # A tuple is unpacked, so it cannot even gain a field.
                yield f"{path} is {thing._fields}"
            yield from (f"{path}.{field}" for field in getattr(thing, "__dataclass_fields__", ()))
            for member in MEMBERS.get(name, "").split():
                yield from describe_callable(f"{path}.{member}", getattr(thing, member))


def choices_in(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for inner in get_args(annotation) for choice in choices_in(inner)]


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"numbench {name} needs {[p.name for p in command.params if p.required]}"
        for at, parameter in enumerate(command.params):
            for flag in parameter.opts:
                place = "" if flag.startswith("-") else f" at {at}"
                yield f"numbench {name} {flag}{place} = {parameter.default}"
            annotation = inspect.signature(command.callback).parameters[parameter.name].annotation
            yield from (f"numbench {name} {flag} {choice}" for choice in choices_in(annotation))


def keys(schema, path, definitions):
    if "$ref" in schema:
        schema = schema | definitions[schema["$ref"].rpartition("/")[2]]
    default = schema.get("default")
    yield f"{path} = {'a mapping' if isinstance(default, dict) else default}"
    yield f"{path} needs {schema.get('required', [])}"
    yield from (f"{path} can be {value}" for value in schema.get("enum", []))
    for key, inner in schema.get("properties", {}).items():
        yield from keys(inner, f"{path}.{key}", definitions)
    others = [schema.get("additionalProperties"), schema.get("items"), *schema.get("anyOf", [])]
    for inner in [*others, *schema.get("patternProperties", {}).values()]:
        if isinstance(inner, dict):
            yield from keys(inner, f"{path}.*", definitions)


def parameters():
    home = "config" if importlib.util.find_spec("numbench.config") else "workspace"  # In 0.1.
    schema = importlib.import_module(f"numbench.{home}.params").Params.model_json_schema()
    return keys(schema, "params", schema["$defs"])


if __name__ == "__main__":
    print(*names(), *commands(), *parameters(), sep="\n")
