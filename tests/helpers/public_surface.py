"""Print what the numbench on the path offers: names, commands, flags and parameters, a line each.

Given a file with a release's user docs, it prints only what those show. A later version must print
every such line of an earlier one.
"""

import importlib
import importlib.util
import inspect
import re
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer.main

from numbench.cli.main import app

PACKAGES = ("text", "scoring", "inference", "methods", "backends", "encodings", "decoders")


def shown_in(docs):
    """The words of a text's code, in blocks or between backticks."""
    code = " ".join(re.findall(r"(?s)```.*?```|`[^`]+`", docs))
    return {*re.findall(r"\w+", code), *re.findall(r"(?<![\w-])--?\w[\w-]*", code)}


def describe(path, thing):
    """Yield each line, after the word that the docs must have for it to be a promise."""
    yield (name := path.rpartition(".")[2]), path
    if inspect.isroutine(thing):
        parameters = inspect.signature(thing).parameters.values()
        yield name, f"{path} needs {sum(p.default is p.empty for p in parameters)} arguments"
        for each in parameters:
            if each.default is not each.empty:
                yield each.name, f"{path} takes {each.name}={each.default!r}"


def members_of(thing):
    """The fields and methods that a class has from numbench's own code."""
    ours = [x for x in getattr(thing, "__mro__", ()) if x.__module__.startswith("numbench")]
    found = {name for each in ours for name in [*vars(each), *inspect.get_annotations(each)]}
    return sorted(name for name in found if not name.startswith("_"))


def names(is_shown):
    for package in PACKAGES:
        if importlib.util.find_spec(f"numbench.{package}") is None:  # It came later.
            continue
        module = importlib.import_module(f"numbench.{package}")
        for name in filter(is_shown, getattr(module, "__all__", ())):
            thing, path = getattr(module, name), f"{package}.{name}"
            lines = [*describe(path, thing)]
            for member in filter(is_shown, members_of(thing)):
                lines += describe(f"{path}.{member}", getattr(thing, member, None))
            yield from (line for word, line in lines if is_shown(word))


def choices_in(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for inner in get_args(annotation) for choice in choices_in(inner)]


def commands(is_shown):
    for name, command in typer.main.get_command(app).commands.items():
        yield f"numbench {name} needs {sum(each.required for each in command.params)} arguments"
        for at, parameter in enumerate(command.params):
            annotation = inspect.signature(command.callback).parameters[parameter.name].annotation
            is_option = parameter.opts[0].startswith("-")
            for flag in filter(is_shown, parameter.opts) if is_option else [f"argument {at}"]:
                yield f"numbench {name} {flag}"
                yield f"numbench {name} {flag} = {parameter.default}"
                for choice in filter(is_shown, choices_in(annotation)):
                    yield f"numbench {name} {flag} {choice}"


def keys(schema, path, definitions, is_shown):
    if "$ref" in schema:
        schema = schema | definitions[schema["$ref"].rpartition("/")[2]]
    default = schema.get("default")
    yield path
    yield f"{path} = {'a mapping' if isinstance(default, dict) else default}"
    yield f"{path} needs {sorted(schema.get('required', []))}"
    yield from (f"{path} can be {value}" for value in schema.get("enum", []) if is_shown(value))
    for key, inner in schema.get("properties", {}).items():
        if is_shown(key):
            yield from keys(inner, f"{path}.{key}", definitions, is_shown)
    others = [schema.get("additionalProperties"), schema.get("items"), *schema.get("anyOf", [])]
    for inner in [*others, *schema.get("patternProperties", {}).values()]:
        if isinstance(inner, dict):
            yield from keys(inner, f"{path}.*", definitions, is_shown)


def parameters(is_shown):
    if importlib.util.find_spec("numbench.studies"):
        params = importlib.import_module("numbench.studies.registry").params_schema()
    else:
        home = "config" if importlib.util.find_spec("numbench.config") else "workspace"  # In 0.1.
        params = importlib.import_module(f"numbench.{home}.params").Params
    schema = params.model_json_schema()
    return keys(schema, "params", schema["$defs"], is_shown)


if __name__ == "__main__":
    is_shown = shown_in(Path(sys.argv[1]).read_text()).__contains__ if sys.argv[1:] else bool
    print(*names(is_shown), *commands(is_shown), *parameters(is_shown), sep="\n")
