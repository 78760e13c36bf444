"""CSV and its kin, with the separator, the quoting and the header found from the content."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice

from numbench.corpora.files.limits import RECORD_CHARACTERS, record_too_long
from numbench.corpora.files.sheet import Record, Sheet, filled_width, named_header, under_header
from numbench.io.errors import UserError

_SEPARATORS = "\t,;|"
_ROWS_SAMPLED = 200


def read_delimited(
    text: str, name: str, known: Collection[str], separator: str | None, usual: str = ","
) -> Sheet:
    """Parse a table. `known` names mark its header, and `usual` is its suffix's separator."""
    csv.field_size_limit(RECORD_CHARACTERS)
    if hint := re.match(r'"?sep=(.)"?\n', text):  # Excel's way of naming the separator.
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    separator = {"tab": "\t", "\\t": "\t"}.get(separator or "", separator)
    if separator and (len(separator) != 1 or separator in '"\n\r'):
        raise UserError(f"'{separator}' cannot be a separator. Give one character, or `tab`.")
    separator = separator or _find_separator(text, name, known, usual)
    return under_header(name, _records(text, name, separator), known, "line", separator)


def _find_separator(text: str, name: str, known: Collection[str], usual: str) -> str:
    """The separator that gives a known header, or else the most even rows."""

    def merit(separator: str) -> tuple[object, ...]:
        quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        parsed = _parse(text, name, separator, quoting, strict=False)
        sample = list(
            islice((record for record in parsed if filled_width(record[1])), _ROWS_SAMPLED)
        )
        if (header := named_header(sample, known)) is not None:
            return 2, filled_width(sample[header][1]), separator == usual
        widths = Counter(len(cells) for _, cells in sample)
        width, count = max(widths.items(), key=lambda record: record[::-1], default=(1, 0))
        return (1, count / len(sample)) if width > 1 else (0, separator == usual)

    return max(_SEPARATORS, key=merit)


def _records(text: str, name: str, separator: str) -> list[Record]:
    """Parse the rows. With tabs, a quotation mark is often just a character, so try both."""
    if separator != "\t":
        return list(_parse(text, name, separator, csv.QUOTE_MINIMAL))
    unquoted = list(_parse(text, name, separator, csv.QUOTE_NONE))
    try:
        quoted = list(_parse(text, name, separator, csv.QUOTE_MINIMAL))
    except UserError:
        return unquoted
    widths = {line: len(cells) for line, cells in unquoted}
    # A field that truly spans lines leaves each of them short of fields.
    swallows_rows = any(
        len(cells) > 1 and widths.get(line) == len(cells) == widths.get(following - 1)
        for (line, cells), following in zip(
            quoted, [line for line, _ in quoted[1:]] + [len(unquoted) + 1], strict=True
        )
        if following > line + 1
    )
    return unquoted if swallows_rows else quoted


def _parse(
    text: str, name: str, separator: str, quoting: int, strict: bool = True
) -> Iterator[Record]:
    """Each row, with the number of the line that it begins on."""
    spaced = separator != "\t" and re.search(f'{re.escape(separator)} +"', text[:100_000])
    dialect = {"delimiter": separator, "quoting": quoting, "strict": strict}
    dialect["skipinitialspace"] = bool(spaced) and f'{separator}"' not in text
    reader = csv.reader(io.StringIO(text), **dialect)  # type: ignore[arg-type]
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise record_too_long(f"{name}, line {line}") from None
        raise UserError(
            f"{name}, line {line}: a quotation mark opens a field and does not close it. If the "
            'file is whole, put the field in quotation marks and write each inner one as "".'
        ) from None
