"""Copy what the tables stage wrote into the README and the docs. `make tables` runs this.

Each of these replaces all up to the next `<!-- end -->`:

<!-- from FILE -->                  the file
<!-- from FILE: WORDS | OTHERS -->  its lines that hold either
<!-- from FILE: 3 rows -->          the headings of its table, and its first rows

The first quotation of a page that has the mark of the old reader is followed by what that means.
"""

import re
from pathlib import Path

from numbench.io.errors import UserError, errors_as_messages
from numbench.io.files import write_text
from numbench.report.old_reader import MEANING, OLD_READER

_QUOTATION = re.compile(
    r"(?m)^(<!-- from (\S+?)(?:: ([^\n]+?))? -->\n).*?(<!-- end -->)", re.DOTALL
)


def filled(page: Path) -> str:
    is_explained = False

    def quote(match: re.Match[str]) -> str:
        nonlocal is_explained
        opening, file, words, closing = match.groups("")
        lines = (page.parent / file).read_text(encoding="utf-8").splitlines(keepends=True)
        quoted = ""
        for wanted in words.split(" | "):
            if not (found := _chosen(lines, wanted)):
                raise UserError(f"{page} quotes '{wanted}' from {file}, which has no such line.")
            quoted += "".join(found)
        if OLD_READER in quoted and not is_explained and MEANING not in quoted:
            quoted += f"\n{MEANING}\n"
        is_explained |= MEANING in quoted
        return f"{opening}{quoted}\n{closing}"

    return _QUOTATION.sub(quote, page.read_text(encoding="utf-8"))


def _chosen(lines: list[str], wanted: str) -> list[str]:
    if rows := re.fullmatch(r"(\d+) rows", wanted):
        return [line for line in lines if line.startswith("|")][: 2 + int(rows[1])]
    return [line for line in lines if wanted in line]


if __name__ == "__main__":
    with errors_as_messages():
        docs = Path(__file__).parent
        for page in [docs.parent / "README.md", *docs.rglob("*.md")]:
            write_text(page, filled(page))
