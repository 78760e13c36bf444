"""Take in the predictions of a model that was run elsewhere."""

import sys

from numbench.common.errors import plain_errors
from numbench.workspace.outside import import_predictions


def main(name: str) -> None:
    import_predictions(name)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
