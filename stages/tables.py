"""Write the tables and the verdicts."""

import sys

from numbench.common.errors import plain_errors
from numbench.report.tables import write_tables


def main() -> None:
    write_tables()


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:])
