"""Decode a text file a piece at a time, and detect its encoding."""

import io
import re
from collections.abc import Callable, Iterator
from typing import TextIO

from charset_normalizer import from_bytes

from numbench.corpora.files.limits import RECORD_CHARACTERS, record_too_long
from numbench.corpora.files.unpacking import UnpackedFile
from numbench.io.errors import UserError, say

# Further code pages are taken for these too often: cp1250 would turn each £ into Ł.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
_PIECE = 2**20
_HEAD = 100_000
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19]")
_FENCED = re.compile(r"(\s*+)```\w*(\n.*\n)```\s*", re.DOTALL)
_NOT_DATA = {
    r"(<\?xml[^>]*>\s*)?<(!doctype html|html|head|error)\b": "a web page, probably an error page",
    r"(40[0-4]|50[0-3]):? (not found|forbidden|bad \w+|\w+ server error)\s*\Z": "an error message",
    r"(entry|repository) not found\s*\Z": "an error message",
    r"version https://git-lfs": "a Git LFS pointer (`git lfs pull` fetches the data)",
    r"outs:\s+- md5:": "a DVC pointer (`dvc pull` fetches the data)",
    r"(\.\./)*(/|\.git/)annex/objects/": "a git-annex pointer",
}


class TextFile:
    """A file of text, which can be read many times. Every kind of line end becomes `\\n`."""

    def __init__(self, file: UnpackedFile, encoding: str | None) -> None:
        self.name, self._path = file.name, file.path
        self.encoding = encoding or ("utf_8" if _is_utf_8(file) else _guess_encoding(file))
        self._unfenced: str | None = None
        self.head = next(self._read(lambda stream: stream.read(_HEAD)), "")
        if len(_CONTROL.findall(start := self.head[:1000])) > max(2, len(start) / 50):
            raise UserError(f"{self.name} is not text. Save it as CSV, JSON, Parquet or xlsx.")

    def pieces(self) -> Iterator[str]:
        """Yield the text in pieces, which can end anywhere."""
        return self._read(lambda stream: stream.read(_PIECE))

    def lines(self, may_cut: bool = False) -> Iterator[str]:
        """Yield the lines with their ends. One past the limit is refused, or cut if `may_cut`."""
        for at, line in enumerate(self._read(lambda x: x.readline(RECORD_CHARACTERS + 2)), 1):
            if len(line) > RECORD_CHARACTERS + 1 and not may_cut:
                raise record_too_long(f"{self.name}, line {at}")
            yield line

    def remove_fence(self) -> None:
        """Leave out the backticks in which a chat model returns a file."""
        if self.head.lstrip().startswith("```") and (
            fenced := _FENCED.fullmatch("".join(self.pieces()))
        ):
            # The empty lines above it stay, so that each line keeps its number.
            self._unfenced = "\n" * fenced[1].count("\n") + fenced[2]
            self.head = self._unfenced[:_HEAD]

    def refuse_broken_download(self) -> None:
        """Refuse an empty file, an error page, or a pointer that stands for the data."""
        if not any(map(str.strip, self.pieces())):
            raise UserError(f"{self.name} is empty. Check that it was saved or downloaded whole.")
        for pattern, what in _NOT_DATA.items():
            if re.match(pattern, self.head[:1000].lstrip(), re.IGNORECASE):
                raise UserError(f"{self.name} holds {what}, not data. Download it again.")

    def _open(self, errors: str = "strict") -> TextIO:
        if self._unfenced is not None:
            return io.StringIO(self._unfenced)
        return self._path.open(encoding=self.encoding, errors=errors)

    def _read(self, take: Callable[[TextIO], str]) -> Iterator[str]:
        try:
            with self._open() as stream:
                while piece := take(stream):
                    yield piece.lstrip("\ufeff").removesuffix("\x1a")
        except LookupError:
            raise UserError(f"'{self.encoding}' is no encoding. Try utf-8 or cp1252.") from None
        except UnicodeError:
            raise UserError(
                f"{self.name}, line {self._first_undecodable()}: this is not "
                f"{self.encoding.replace('_', '-')}. Mend it, or set `encoding` (--encoding)."
            ) from None

    def _first_undecodable(self) -> int:
        try:
            with self._open("replace") as stream:
                return next((at for at, line in enumerate(stream, 1) if "\ufffd" in line), 1)
        except UnicodeError:  # The byte order mark is missing.
            return 1


def _is_utf_8(file: UnpackedFile) -> bool:
    """Return whether most non-ASCII bytes are valid UTF-8. Reading then refuses any others.

    charset-normalizer takes some sound UTF-8, and much that is damaged, for another encoding.
    """
    beyond_ascii = damaged = zeros = 0
    with file.path.open(encoding="utf_8", errors="surrogateescape") as stream:
        while piece := stream.read(_PIECE):
            beyond_ascii += len(piece) - len(piece.encode("ascii", "ignore"))
            damaged += len(piece) - len(piece.encode("utf_8", "ignore").decode())
            zeros += piece.count("\0")
    return 2 * damaged <= beyond_ascii and 4 * zeros <= file.path.stat().st_size


def _guess_encoding(file: UnpackedFile) -> str:
    """Guess the encoding with charset-normalizer, and print the guess. The fallback is UTF-8."""
    fitting = from_bytes(file.path.read_bytes(), cp_isolation=_ENCODINGS)
    # Its own favourite for an English text with a £ is often Shift-JIS.
    best = next((x for x in fitting if "cp1252" in x.could_be_from_charset), fitting.best())
    if best and not best.encoding.startswith("utf"):
        odd = re.search(r"[^\0-\x7f]\S{0,20}", str(best))
        say(
            f"{file.name} is not UTF-8, and is read as {best.encoding}, in which it has "
            f"{odd and odd[0]!r}. If that is garbled, set `encoding` (--encoding)."
        )
    return best.encoding if best else "utf_8"
