"""Read CSV, TSV and other delimited files."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from numbench.corpora.files.content import TextFile
from numbench.corpora.files.header import ROWS_SAMPLED, named_header, under_header
from numbench.corpora.files.limits import RECORD_CHARACTERS, record_too_long
from numbench.corpora.files.sheet import Dialect, NumberedRow, Sheet
from numbench.io.errors import UserError

SEPARATORS = "\t,;|"
_EXCELS_HINT = re.compile(r'"?sep=(.)"?\n')
_BACKSLASH = re.compile(r'\\[\\"]?')
Quoting = Literal["doubled", "backslash", "none"]


def read_delimited(text: TextFile, known: Collection[str], dialect: Dialect, usual: str) -> Sheet:
    """Parse a table. `known` names mark its header, and `usual` is its suffix's separator."""
    csv.field_size_limit(RECORD_CHARACTERS)
    hint = _EXCELS_HINT.match(text.head)
    separator = dialect.separator or (hint[1] if hint else _find_separator(text.head, known, usual))
    separator = {"tab": "\t", "\\t": "\t"}.get(separator, separator)
    if len(separator) != 1 or separator in '"\n\r':
        raise UserError(f"'{separator}' cannot be a separator. Give one character, or `tab`.")
    parser = _Parser(text, separator, skipped=1 if hint else 0)
    # R quotes its row names, or else uses tabs. Without that sign, each row has a stray separator.
    second_line = text.head.partition("\n")[2]
    may_name_rows = separator == "\t" or second_line.startswith('"')
    quoting = parser.find_quoting()
    records = parser.records(quoting)
    sheet = under_header(text.name, records, known, dialect.header, separator, may_name_rows)
    sheet.separator, sheet.quoting, sheet.skips_spaces = separator, quoting, parser.skips_spaces
    return sheet


def _find_separator(head: str, known: Collection[str], usual: str) -> str:
    """Have CleverCSV choose the separator, among those that the header has."""
    lines = list(islice(filter(str.strip, head.replace("\0", "").split("\n")), ROWS_SAMPLED))
    separators = list(dict.fromkeys(usual + SEPARATORS))
    parted = [(at, re.split(f"[{SEPARATORS}]", line)) for at, line in enumerate(lines)]
    if (header := named_header(parted, known)) is not None:
        separators = [each for each in separators if each in lines[header]] or [usual]
    if len(separators) == 1:  # Then CleverCSV, which is slow to import, has no choice to make.
        return separators[0]
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(each, '"', "") for each in separators]
    if "\t" in separators:
        dialects.append(SimpleDialect("\t", "", ""))
    scores = ConsistencyDetector(skip=False).compute_consistency_scores("\n".join(lines), dialects)
    return max(dialects, key=lambda each: scores[each].Q or 0).delimiter or usual


@dataclass
class _Parser:
    text: TextFile
    separator: str
    skipped: int  # Lines at the top.

    @property
    def skips_spaces(self) -> bool:
        """Whether a space stands between each separator and the quoted field after it."""
        head, mark = self.text.head, self.separator
        return mark not in "\t " and f'{mark} "' in head and f'{mark}"' not in head

    def find_quoting(self) -> Quoting:
        """Return the quoting that the whole file obeys. A sample could miss one stray mark."""
        faults = []
        ways: tuple[Quoting, ...] = "doubled", "backslash"
        for quoting in ways:
            try:
                for _ in self.records(quoting):
                    pass
            except _Misquoted as fault:
                faults.append(fault.line)
            else:
                return quoting
        if self.separator == "\t":  # With tabs, a quotation mark is often just a character.
            return "none"
        raise UserError(
            f"{self.text.name}, line {max(faults)}: a quotation mark opens a field and does not "
            "close it. If the file is whole, put the field in quotation marks and write each "
            'inner one as "".'
        )

    def records(self, quoting: Quoting) -> Iterator[NumberedRow]:
        """Yield each row, with the number of the line that it begins on."""
        mark = self.separator
        widths: list[int] = []  # Of the lines of the row that is being read.

        def lines() -> Iterator[str]:
            for line in islice(self.text.lines(), self.skipped, None):
                widths.append(line.count(mark) + 1)
                yield _BACKSLASH.sub(_keep_lone, line) if quoting == "backslash" else line

        reader = csv.reader(
            lines(),
            delimiter=mark,
            quoting=csv.QUOTE_NONE if quoting == "none" else csv.QUOTE_MINIMAL,
            escapechar="\\" if quoting == "backslash" else None,
            skipinitialspace=self.skips_spaces,
            strict=True,
        )
        line = self.skipped + 1
        try:
            for cells in reader:
                # A field that truly spans lines leaves each of them short of fields.
                if mark == "\t" and len(widths) > 1 and 1 < len(cells) == widths[0] == widths[-1]:
                    raise _Misquoted(line)
                yield line, cells
                line += len(widths)
                widths.clear()
        except csv.Error as error:
            if "field limit" in str(error) and (mark != "\t" or quoting == "none"):
                raise record_too_long(f"{self.text.name}, line {line}") from None
            raise _Misquoted(line) from None


class _Misquoted(Exception):
    def __init__(self, line: int) -> None:
        self.line = line


def _keep_lone(match: re.Match[str]) -> str:
    """Escape a backslash that escapes nothing, as in `C:\\temp`, or it would be lost."""
    return match[0] if len(match[0]) == 2 else "\\\\"
