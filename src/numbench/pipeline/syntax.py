"""What a Python file says, apart from its comments, docstrings and layout."""

import ast
import hashlib
import json
from functools import cache
from typing import Any, NamedTuple

# These fields say how something was written, or follow from where it stands.
_IGNORED_FIELDS = {"ctx", "kind", "type_comment", "type_ignores"}


class Syntax(NamedTuple):
    """A file's statements, and what they refer to."""

    digest: str
    imports: frozenset[str]  # Dotted names, relative ones with their dots. Not all are modules.
    strings: frozenset[str]


@cache
def read_syntax(source: bytes) -> Syntax:
    """Parse a file. One that is not valid Python counts byte for byte, and imports nothing."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return Syntax(hashlib.sha256(source).hexdigest(), frozenset(), frozenset())
    imports, strings = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            package = "." * node.level + (f"{node.module}." if node.module else "")
            imports |= {package + alias.name for alias in node.names}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            strings.add(node.value)
    digest = hashlib.sha256(json.dumps(_as_json(tree)).encode()).hexdigest()
    return Syntax(digest, frozenset(imports), frozenset(strings))


def _as_json(node: Any) -> Any:
    """The tree in a form that is the same on every Python, which that of `ast.dump` is not.

    Empty fields are left out, since new versions of Python add some.
    """
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return {"f-string": _f_string_parts(node)}
    if isinstance(node, list):
        return [_as_json(child) for child in node if not _does_nothing(child)]
    if not isinstance(node, ast.AST):
        return node
    names = sorted(set(node._fields) - _IGNORED_FIELDS)
    fields = {name: _as_json(getattr(node, name, None)) for name in names}
    filled = {name: value for name, value in fields.items() if value not in (None, [])}
    return {type(node).__name__: filled}


def _f_string_parts(node: ast.JoinedStr) -> list[Any]:
    """Its fields, and the text between them, which versions of Python cut up differently."""
    parts: list[Any] = [""]
    for value in node.values:
        if isinstance(value, ast.Constant):
            parts[-1] += value.value
        else:
            parts += [_as_json(value), ""]
    return parts


def _does_nothing(node: Any) -> bool:
    """Whether it is a docstring, or the `pass` or `...` that stands where there is none."""
    is_bare_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_bare_constant or isinstance(node, ast.Pass)
