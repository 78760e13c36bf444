"""Write the metrics of every cell."""

import sys

from numbench.common.errors import plain_errors
from numbench.scoring.stage import write_metrics


def main() -> None:
    write_metrics()


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
