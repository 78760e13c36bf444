"""From a model's name to its back end. Each kind is imported only if it is asked for."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from numbench.backends.protocol import Backend
from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training
from numbench.io.errors import UserError
from numbench.io.files import digest_files
from numbench.io.importing import import_named, is_import_path

LIBRARIES = ("torch", "transformers", "tokenizers", "openai")


class FoundModel(NamedTuple):
    """A model that is known to exist, and is not loaded yet."""

    about: dict[str, Any]  # Its `kind`, `model`, `revision` and `device`.
    load: Callable[[], Backend]
    can_change: bool = False  # Whether its weights can be replaced while `about` stays the same.


def find_model(
    entry: ModelEntry, training: Training | None = None, *, typed_key_variable: str | None = None
) -> FoundModel:
    """A served model, a user's class, or a model from the Hub or a folder.

    With `training`, a local model sets this process up as a stage does, and takes that window.
    `typed_key_variable` is one that the user named for this server, and never comes from a file.
    """
    if entry.url:
        found = _find_served(entry, entry.url, typed_key_variable)
    elif is_import_path(entry.model):
        found = _find_class(entry.model)
    else:
        from numbench.evaluation.local import find_local_model

        found = FoundModel(*find_local_model(entry, training))
    if entry.left_only and found.about["kind"] != "causal":
        raise UserError(f"only a causal model ranks by the left context alone, not {entry.model}.")
    return found


def _find_served(entry: ModelEntry, url: str, typed_key_variable: str | None) -> FoundModel:
    from numbench.backends.served.backend import ServedBackend
    from numbench.backends.served.batch import ServedModel
    from numbench.backends.served.credentials import key_variable_for

    variable = typed_key_variable or key_variable_for(url, entry.key_variable)
    about = _about("served", entry.model, entry.revision)
    # A revision is the user's word that the weights are the same.
    return FoundModel(
        about, lambda: ServedBackend(ServedModel(entry, variable)), can_change=not entry.revision
    )


def _find_class(path: str) -> FoundModel:
    backend = import_named(path, "back end", " For a served model, give its URL too.")
    if not (isinstance(backend, type) and issubclass(backend, Backend)):
        raise UserError(f"{path} is no class with a method `rank`. See numbench.backends.Backend.")
    try:
        inspect.signature(backend).bind()
    except TypeError as error:
        raise UserError(f"{path} is made without arguments, but is {error}.") from None
    about = _about("own", path, digest_files([Path(inspect.getfile(backend))]))
    return FoundModel(about, backend, can_change=True)


def _about(kind: str, name: str, revision: str | None) -> dict[str, Any]:
    """Describe a model that numbench does not run itself."""
    about = {"kind": kind, "model": name, "revision": revision or "an unknown revision"}
    return about | {"device": "a device of its own"}
