"""Replace parts of a file of text, and keep every other byte."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from numbench.corpora.files.rewriting.changes import Changes
from numbench.io.errors import UserError

LINE_END = re.compile(r"\r\n?|\n")
# These codecs write a byte order mark of their own choice. The file's own is kept as a character.
_WITHOUT_MARK = {
    "utf-8-sig": ["utf-8"],
    "utf-16": ["utf-16-le", "utf-16-be"],
    "utf-32": ["utf-32-le", "utf-32-be"],
}


class Splice(NamedTuple):
    """A text that takes the place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


class RowSplices(NamedTuple):
    """A row's span, its splices, and the `joint` to put before a row that is added after it."""

    start: int
    end: int
    edits: list[Splice]
    joint: str


def write_edited(
    changes: Changes, find_edits: Callable[[Changes, str], Iterable[RowSplices]], target: Path
) -> None:
    """Write the source with the edits that `find_edits` gives for its text."""
    content = changes.source.read_bytes()
    codec = _exact_codec(content, changes)
    text = content.decode(codec)
    edits: list[Splice] = []
    for row in find_edits(changes, text.removesuffix("\x1a")):  # That ends a file under DOS.
        if changes.adds_rows:
            copy = "".join(_spliced(text, row.edits, row.start, row.end))
            edits.append(Splice(row.end, row.end, row.joint + copy))
        else:
            edits += row.edits
    with target.open("w", encoding=codec, newline="") as output:
        output.writelines(_spliced(text, edits, 0, len(text)))


def usual_line_end(text: str) -> str:
    """Return the first line end of a text."""
    return found[0] if (found := LINE_END.search(text)) else "\n"


def _spliced(text: str, edits: list[Splice], start: int, end: int) -> Iterator[str]:
    """Yield the pieces of the text between `start` and `end`, with the edits made."""
    for edit in sorted(edits):
        yield from (text[start : edit.start], edit.text)
        start = edit.end
    yield text[start:end]


def _exact_codec(content: bytes, changes: Changes) -> str:
    """Return the codec that decodes the file as it was read, and encodes the same bytes back."""
    encoding = codecs.lookup(changes.sheet.encoding).name
    text = content.decode(encoding)
    for codec in _WITHOUT_MARK.get(encoding, [encoding]):
        if content in (text.encode(codec), f"\ufeff{text}".encode(codec, "ignore")):
            return codec
    raise UserError(
        f"{changes.source} has characters that {encoding} would write in another way. "
        "Save it as UTF-8."
    )
