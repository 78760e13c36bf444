"""Finding a method: a file in numbench/methods, or a class by its import path."""

import importlib
import sys
from pathlib import Path

from numbench.io.errors import UserError
from numbench.methods.common.method import Method


def find_method(path: str) -> type[Method]:
    """Import a method from `package.module:Class`. The workspace is searched too."""
    module, _, name = path.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        method = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise UserError(
            f"cannot import the method {path} ({error}). Write it as package.module:Class, and "
            "install the package or put it in the workspace."
        ) from None
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise UserError(f"{path} is not a subclass of numbench.methods.Method.")
    return method
