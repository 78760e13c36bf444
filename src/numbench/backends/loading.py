"""Find a model by its name, and return it with the requests that it answers.

Each kind of back end is imported only if it is needed.
"""

from functools import cache

from numbench.backends.model import Model, Server, hosted_elsewhere
from numbench.backends.own import import_own_model, is_pickle, load_pickle, own_model
from numbench.config.evaluated import ModelEntry
from numbench.config.training import Training
from numbench.io.errors import UserError
from numbench.io.importing import is_import_path
from numbench.tasks.inputs import Gives


def find_model(
    entry: ModelEntry,
    training: Training | None = None,
    *,
    typed_key_variable: str | None = None,
    gives: Gives | None = None,
) -> Model:
    """Find a served model, a user's class or function, or a model from the Hub or a folder.

    With `training`, a local model sets this process up as a stage does, and takes that window.
    `typed_key_variable` is one that the user named for this server, and never comes from a file.
    `gives` asks a classifier for its scores, or says what a function returns.
    """
    if entry.url:
        found = _find_served(entry, entry.url, typed_key_variable)
    elif is_import_path(entry.model):
        found = own_model(*import_own_model(entry.model), entry.batch_size, gives)
    elif is_pickle(entry.model):
        found = own_model(*load_pickle(entry.model), entry.batch_size, gives)
    else:
        from numbench.backends.local import find_local_model

        found = find_local_model(entry, training, gives)
    return require_suited(found, entry)


def require_suited(model: Model, entry: ModelEntry) -> Model:
    """Return the model, or refuse a setting that its kind would ignore."""
    if entry.left_only and model.about["kind"] != "causal":
        raise UserError(f"only a causal model ranks by the left context alone, not {entry.model}.")
    if entry.request and not model.takes_fields:
        raise UserError(
            f"`request` is for a server or a chat template, and {entry.model} has neither."
        )
    return model


def _find_served(entry: ModelEntry, url: str, typed_key_variable: str | None) -> Model:
    from numbench.backends.served.batch import ServedModel
    from numbench.backends.served.credentials import key_variable_for

    variable = typed_key_variable or key_variable_for(url, entry.key_variable)
    load = cache(lambda: ServedModel(entry, variable))
    return Model(
        hosted_elsewhere("served", entry.model, entry.revision),
        {"generate": lambda prompts: load().generate(prompts)},
        lambda request: load(),
        can_change=not entry.revision,  # A revision is the user's word that it has not.
        styles=lambda: ("chat",),
        takes_fields=True,
        server=Server(
            url.rstrip("/"), entry.max_tokens, lambda *x: load().complete(*x), entry.request
        ),
    )
