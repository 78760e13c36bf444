"""Copy what the tables stage wrote into the README. `make tables` runs this.

`<!-- from FILE -->` takes the file, and `<!-- from FILE: WORDS -->` its lines that hold the words.
Either replaces all up to the next `<!-- end -->`.
"""

import re
from pathlib import Path

from numbench.io.errors import UserError, errors_as_messages
from numbench.io.files import write_text

_QUOTATION = re.compile(r"(<!-- from (\S+?)(?:: ([^\n]+?))? -->\n).*?(<!-- end -->)", re.DOTALL)


def filled(page: Path) -> str:
    def quote(match: re.Match[str]) -> str:
        opening, file, words, closing = match.groups("")
        lines = (page.parent / file).read_text(encoding="utf-8").splitlines(keepends=True)
        if not (quoted := "".join(line for line in lines if words in line)):
            raise UserError(f"{page} quotes '{words}' from {file}, which has no such line.")
        return f"{opening}{quoted}\n{closing}"

    return _QUOTATION.sub(quote, page.read_text(encoding="utf-8"))


if __name__ == "__main__":
    with errors_as_messages():
        readme = Path(__file__).parents[1] / "README.md"
        write_text(readme, filled(readme))
