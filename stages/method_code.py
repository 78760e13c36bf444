"""Record the hash of a user's method, for the stages that must rerun when it changes."""

import sys
from pathlib import Path

from numbench.common.errors import plain_errors
from numbench.common.files import digest_files, write_text
from numbench.common.settings import read_yaml


def main(method: str) -> None:
    code = Path(read_yaml()["prediction"]["own_methods"][method]["code"])
    write_text(Path("data/methods", method), digest_files([code]))


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
