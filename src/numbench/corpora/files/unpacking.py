"""Decompress or unzip a user's file, and detect its kind from its first bytes."""

import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from xopen import xopen

from numbench.corpora.files.limits import check_unpacked
from numbench.io.errors import UserError

PARQUET, WORKBOOK, ZIP = "a Parquet file", "an xlsx workbook", "a zip archive"
PDF, WORD = "a PDF document", "a Word document"
_SIGNATURES = {
    PARQUET: rb"PAR1",
    ZIP: rb"PK\x03\x04",
    PDF: rb"\s*%PDF-",
    "an RTF document": rb"\{\\rtf",
    "a PostScript document": rb"%!PS",
    "an old doc or xls file, or a locked one": rb"\xd0\xcf\x11\xe0",
    "a 7z or RAR archive": rb"7z\xbc\xaf|Rar!\x1a",
    "a tar archive": rb"(?s).{257}ustar[\0 ]",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
}
_ZIPPED_DOCUMENTS = {
    "xl/workbook.xml": WORKBOOK,
    "word/document.xml": WORD,
    "ppt/presentation.xml": "a PowerPoint presentation",
    "mimetype": "an OpenDocument or EPUB file",
}
_PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst|zstd|zip)\Z")
_CHUNK = 2**22


class UnpackedFile(NamedTuple):
    """An unpacked file, or a folder. `kind` is None for text and for a folder."""

    name: str  # As the user knows it.
    path: Path
    kind: str | None = None


class Unpacker:
    """Unpacks files into a scratch folder, and limits their total size."""

    def __init__(self, scratch: Path) -> None:
        self._scratch, self._size = scratch, 0

    def open(self, path: Path, name: str) -> UnpackedFile:
        if not path.exists():
            raise UserError(f"{name}: no such file. Check the path.")
        if path.is_dir():
            return UnpackedFile(name, path)
        plain = self._decompress(path, name)
        with plain.open("rb") as stream:
            start = stream.read(512)
        kind = next((kind for kind, mark in _SIGNATURES.items() if re.match(mark, start)), None)
        return self._open_zip(plain, name) if kind == ZIP else UnpackedFile(name, plain, kind)

    def _count(self, name: str, size: int) -> None:
        self._size += size
        check_unpacked(name, self._size)

    def _decompress(self, path: Path, name: str) -> Path:
        # Without its name, xopen goes by a file's content: a browser may have unpacked a .gz.
        with path.open("rb") as file, open(file.fileno(), "rb", closefd=False) as nameless:
            stream = xopen(nameless, "rb", threads=0)
            if stream is nameless and path.is_file():  # A pipe can be read only once.
                self._count(name, path.stat().st_size)
                return path
            with stream, tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as copy:
                while True:
                    try:
                        chunk = stream.read(_CHUNK)
                    except Exception:  # Each compression's library has errors of its own.
                        raise damaged(name) from None
                    if not chunk:
                        return Path(copy.name)
                    self._count(name, len(chunk))
                    copy.write(chunk)

    def _open_zip(self, path: Path, name: str) -> UnpackedFile:
        """Return a workbook or a document as it is, and extract any other archive."""
        try:
            with zipfile.ZipFile(path) as archive:
                check_unpacked(name, self._size + sum(x.file_size for x in archive.infolist()))
                for member, kind in _ZIPPED_DOCUMENTS.items():
                    if member in archive.namelist():
                        return UnpackedFile(name, path, kind)
                archive.extractall(folder := tempfile.mkdtemp(dir=self._scratch))
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError):
            raise damaged(name) from None
        except RuntimeError:
            raise UserError(f"{name} is locked, or packed in a rare way. Unpack it.") from None
        self._size -= path.stat().st_size  # Its files are counted as they are opened.
        inside = Path(folder)
        while inside.is_dir() and len(entries := list(filter(is_shown, inside.iterdir()))) == 1:
            inside = entries[0]
        if inside.is_dir():
            return UnpackedFile(name, inside)
        if zipfile.is_zipfile(inside) and inside.suffix.lower() not in (".xlsx", ".docx"):
            raise UserError(f"{name} holds another archive, {inside.name}. Unpack it.")
        return self.open(inside, f"{name}/{inside.name}")


@contextmanager
def unpacking() -> Iterator[Unpacker]:
    """Yield an unpacker, whose files last until the block ends."""
    with tempfile.TemporaryDirectory() as scratch:
        yield Unpacker(Path(scratch))


def is_shown(path: Path) -> bool:
    """Return whether a file or folder is the user's: `.DS_Store` and `__MACOSX` are not."""
    return not path.name.startswith((".", "__", "~$")) and path.name != "Thumbs.db"


def suffix_of(name: str) -> str:
    """Return the suffix in lower case, without that of a compression."""
    return Path(_PACKED_SUFFIX.sub("", name.lower())).suffix


def damaged(name: str) -> UserError:
    """Return the error for a file that is cut short or damaged."""
    return UserError(f"{name} is cut short or damaged. Download it again.")
