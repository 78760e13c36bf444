"""Prepare an `evaluate` stage for a node that has no network."""

from typing import Literal

from numbench.config.params import load_params
from numbench.config.training import EncoderSettings

Place = Literal["this host", "a node", "an offline node"]


def prepare_model(name: str) -> Place:
    """Download a model of params.yaml into the Hub's cache, and say where its stage is to run."""
    study = load_params().prediction
    entry = (study.own_models.get(name) or study.models[name]).as_model()
    if entry.url:
        return "this host"  # It needs the network, and no GPU.
    if name in study.own_models and study.own_models[name].import_path:
        return "a node"  # What a user's back end loads is its own affair.

    from numbench.backends.pretrained import download

    download(EncoderSettings(model=entry.model, revision=entry.revision))
    return "an offline node"
