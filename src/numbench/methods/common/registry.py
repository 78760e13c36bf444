"""Finding a method: a file in numbench/methods, or a class by its import path."""

from numbench.io.errors import UserError
from numbench.io.importing import import_named
from numbench.methods.common.method import Method


def find_method(path: str) -> type[Method]:
    """Import a method from `package.module:Class`."""
    method = import_named(path, "method")
    if not (isinstance(method, type) and issubclass(method, Method)):
        raise UserError(f"{path} is not a subclass of numbench.methods.Method.")
    return method
