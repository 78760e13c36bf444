"""Fetch and try an encoder."""

import sys

from numbench.common import layout
from numbench.common.errors import plain_errors
from numbench.common.settings import read_yaml
from numbench.common.training import EncoderSettings
from numbench.models.core.fetch import fetch_encoder


def main(alias: str) -> None:
    params = read_yaml()
    entry = params["encoders"].get(alias) or {"model": params["encoder_folders"][alias]}
    fetch_encoder(EncoderSettings(**entry), layout.encoder(alias))


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
