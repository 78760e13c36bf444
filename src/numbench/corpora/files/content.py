"""From a path to bytes and to text, whatever the compression and the encoding."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

from numbench.corpora.files.limits import check_unpacked
from numbench.io.errors import UserError, say

_CHUNK = 2**24
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19]")
_NOT_DATA = {
    r"(<\?xml[^>]*>\s*)?<(!doctype html|html|head|error)\b": "a web page, probably an error page",
    r"(40[0-4]|50[0-3]):? (not found|forbidden|bad \w+|\w+ server error)\s*\Z": "an error message",
    r"(entry|repository) not found\s*\Z": "an error message",
    r"version https://git-lfs": "a Git LFS pointer (`git lfs pull` fetches the data)",
    r"outs:\s+- md5:": "a DVC pointer (`dvc pull` fetches the data)",
    r"(\.\./)*(/|\.git/)annex/objects/": "a git-annex pointer",
}
# Windows-1252 leaves five bytes undefined. Browsers read those as Latin-1.
_WINDOWS_1252 = "".join(bytes([n]).decode("cp1252", "ignore") or chr(n) for n in range(256))


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped. One past the size limit is refused."""
    if not path.exists():
        raise UserError(f"{path}: no such file. Check the path.")
    check_unpacked(str(path), path.stat().st_size)
    content = path.read_bytes()
    if not content.startswith(b"\x1f\x8b"):
        return content
    chunks: list[bytes] = []
    try:
        with gzip.open(path) as stream:
            while chunk := stream.read(_CHUNK):
                chunks.append(chunk)
                check_unpacked(str(path), _CHUNK * (len(chunks) - 1) + len(chunk))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UserError(f"{path} is cut short or damaged. Download it again.") from None
    return b"".join(chunks)


def decode(content: bytes, name: str, encoding: str | None = None) -> str:
    """Turn a file's bytes into text, in which every kind of line end is `\\n`."""
    try:
        text = content.decode(encoding) if encoding else _decode_by_look(content, name)
    except LookupError:
        raise UserError(f"'{encoding}' is not an encoding. Try utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{name}, line {line}: this is not {error.encoding}. Mend it, or set `encoding`."
        ) from None
    if len(_CONTROL.findall(start := text[:1000])) > max(2, len(start) / 50):
        raise UserError(f"{name} is not text. Save it as CSV, JSON, Parquet or xlsx.")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def refuse_broken_download(text: str, name: str) -> None:
    """Refuse an empty file, an error page, or a pointer that stands for the data."""
    if not text.strip():
        raise UserError(f"{name} is empty. Check that it was saved or downloaded whole.")
    for pattern, what in _NOT_DATA.items():
        if re.match(pattern, text[:1000].lstrip(), re.IGNORECASE):
            raise UserError(f"{name} holds {what}, not data. Download it again.")


def _decode_by_look(content: bytes, name: str) -> str:
    """Decode by the byte order mark; else as UTF-16, UTF-8 or Windows-1252."""
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return content.decode(encoding)
    start = content[:1000]
    for zeros, encoding in ((start[1::2], "utf-16-le"), (start[::2], "utf-16-be")):
        if zeros.count(0) > len(start) / 4:
            return content.decode(encoding)
    try:
        return content.decode("utf-8")
    except UnicodeDecodeError:
        # Mostly UTF-8 with a damaged spot: another encoding would garble all the rest.
        lenient = content.decode("utf-8", "replace")
        if 2 * lenient.count("\ufffd") <= len(lenient) - len(lenient.encode("ascii", "ignore")):
            raise
    say(f"{name} is not UTF-8, and is read as Windows-1252. Set `encoding` if it is another.")
    return codecs.charmap_decode(content, "strict", _WINDOWS_1252)[0]
