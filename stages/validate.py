"""Refuse a mistake in params.yaml."""

import sys
from pathlib import Path

from numbench.common.errors import plain_errors
from numbench.workspace.validate import validate_workspace


def main(catalogue: str) -> None:
    validate_workspace(Path(catalogue))


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
