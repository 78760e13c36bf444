"""Download what a stage would, before it is sent to a node that has no network."""

from collections.abc import Iterable
from typing import Literal

from numbench.backends.own import is_pickle
from numbench.config.evaluated import ModelEntry
from numbench.config.training import EncoderSettings
from numbench.io.files import read_json
from numbench.io.importing import is_import_path
from numbench.studies.decoders.paths import decoder_task
from numbench.studies.decoders.results import DecoderResults
from numbench.studies.evaluation.results import EvaluationResults
from numbench.studies.prediction.results import PredictionResults
from numbench.studies.probes.results import ProbeResults
from numbench.studies.registry import load_workspace

Place = Literal["this host", "a node", "an offline node"]


def prefetch(verb: str, subject: str, *arguments: str) -> Place:
    """Put the model and the corpora of a step in the caches, and say where the step is to run."""
    if subject == "model":
        models = load_workspace().results_as("prediction", PredictionResults).section.evaluated()
        return _fetch_for(models[arguments[-1]].as_model(), [])
    if subject == "tasks":
        section = load_workspace().results_as("evaluation", EvaluationResults).section
        entry = section.models[arguments[-1]]
        return _fetch_for(entry, [*section.tasks, *entry.more_tasks])
    if subject in ("pairs", "layers"):
        probed = load_workspace().results_as("probes", ProbeResults).section.models
        return _fetch_for(probed[arguments[-1]].as_model(), [])
    if subject == "decoder":
        _fetch_for_decoder(verb, task=arguments[0])
        return "an offline node"
    return "a node"  # The other steps read only the workspace.


def _fetch_for(entry: ModelEntry, tasks: Iterable[str]) -> Place:
    if entry.url:
        return "this host"  # It needs the network, and no GPU.
    _fetch_corpora(tasks)
    if is_import_path(entry.model) or is_pickle(entry.model):
        return "a node"  # What a user's own code loads is its own affair.
    _fetch_model(EncoderSettings(model=entry.model, revision=entry.revision))
    return "an offline node"


def _fetch_for_decoder(verb: str, task: str) -> None:
    """Fetch a task's model or corpora. The caches can have been emptied since it was prepared."""
    from numbench.backends.decoder.building import ORIGIN

    if verb == "predict":
        section = load_workspace().results_as("decoders", DecoderResults).section
        material = section.material_of(task)
        _fetch_corpora([*material.train, *material.tests])
    elif weights := read_json(decoder_task(task) / "start" / ORIGIN).get("weights"):
        _fetch_model(EncoderSettings(**weights))


def _fetch_corpora(tasks: Iterable[str]) -> None:
    """Opening a task fetches its corpus. A user's file has nothing to fetch."""
    from numbench.tasks.registry import TASKS, expand_names, open_task
    from numbench.tasks.task import TaskOptions

    for name in expand_names(tasks):
        if name in TASKS or is_import_path(name):
            open_task(name, TaskOptions())


def _fetch_model(source: EncoderSettings) -> None:
    from numbench.backends.pretrained import download

    download(source)
