"""Prepare an `evaluate` or `ask` stage for a node that has no network."""

from typing import Literal

from numbench.config.params import load_params
from numbench.config.training import EncoderSettings
from numbench.io.importing import is_import_path

Place = Literal["this host", "a node", "an offline node"]


def prepare_model(subject: str, name: str) -> Place:
    """Download a model of params.yaml into the Hub's cache, and say where its stage is to run."""
    params = load_params()
    models = params.evaluation.models if subject == "tasks" else params.prediction.evaluated()
    entry = models[name].as_model()
    if entry.url:
        return "this host"  # It needs the network, and no GPU.
    if is_import_path(entry.model):
        return "a node"  # What a user's back end loads is its own affair.

    from numbench.backends.pretrained import download
    from numbench.tasks.registry import TASKS, expand_names, open_task
    from numbench.tasks.task import TaskOptions

    for task in expand_names(params.evaluation.tasks) if subject == "tasks" else []:
        if task in TASKS:
            open_task(task, TaskOptions())  # That fetches its corpus, if it has one.

    download(EncoderSettings(model=entry.model, revision=entry.revision))
    return "an offline node"
