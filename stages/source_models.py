"""Record the hash of the models that a transfer tests, so that no other model reruns it."""

import sys
from pathlib import Path

from numbench.common.errors import plain_errors
from numbench.common.files import digest_files, write_text


def main(transfer: str, models: str) -> None:
    write_text(Path("data/transfers", transfer), digest_files([Path(models)]))


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
