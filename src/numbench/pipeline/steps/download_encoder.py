"""The `encoder` stages: a copy of an encoder from the Hub or from a user's folder."""

from pathlib import Path

from numbench.backends.masked.fetch import fetch_encoder
from numbench.config.training import EncoderSettings
from numbench.io import paths
from numbench.steps.inputs import Inputs
from numbench.steps.own_code import watch_base_models


def run(inputs: Inputs, alias: str) -> None:
    if folder := inputs.parameter("encoder_folders", alias):
        settings = EncoderSettings(model=str(inputs.users_file(Path(folder))))
        watch_base_models(inputs, Path(folder))
    else:
        settings = inputs.settings(EncoderSettings, "encoders", alias)
    fetch_encoder(settings, paths.encoder(alias))
