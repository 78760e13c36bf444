"""Import a user's class or function by name, and report its failures as messages."""

import importlib
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numbench.io.errors import UserError


def is_import_path(name: str) -> bool:
    """Return whether a name has the form `package.module:Name`, and is not a file's name."""
    return bool(re.fullmatch(r"[\w.]+:\w+", name)) and not Path(name).exists()


def search_this_folder() -> None:
    """Add the current folder to the end of Python's import path."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def import_named(path: str, what: str, advice: str = "") -> Any:
    """Import `package.module:Name`. The current folder is searched too."""
    module, _, name = path.partition(":")
    search_this_folder()
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, SyntaxError, TypeError) as error:
        raise UserError(
            f"cannot import the {what} {path} ({error}). Write it as package.module:Name, and "
            f"install the package or put it in this folder.{advice}"
        ) from None


@contextmanager
def reporting_failure(name: str) -> Iterator[None]:
    """Turn any exception or exit in a model or a user's code into a UserError."""
    try:
        yield
    except (UserError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        said = str(error).strip().partition("\n")[0]  # The rest can be the user's texts.
        raise UserError(
            f"{name} failed with {type(error).__name__}: {said[:300]} "
            f"({Path(place.filename).name}, line {place.lineno})"
        ) from None
