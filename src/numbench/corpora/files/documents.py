"""Read the text of a document: plain text, PDF or docx."""

import logging
import re

from numbench.corpora.files.content import TextFile
from numbench.corpora.files.unpacking import PDF, WORD, UnpackedFile, damaged, suffix_of
from numbench.io.errors import UserError, say

_MARKUP = re.compile(r"\s*<(\?xml|!doctype html|html|head)\b", re.IGNORECASE)


def read_document(file: UnpackedFile, encoding: str | None) -> str:
    """Return a document's text. Refuse any other kind of file, and say what kind it is."""
    if file.path.is_dir():
        raise UserError(f"{file.name} holds several files. Name one document.")
    if file.kind is None:
        return "".join(TextFile(file, encoding).pieces())
    if file.kind not in (PDF, WORD):
        raise UserError(f"{file.name} is {file.kind}. Save it as plain text, PDF or docx.")
    try:
        return _pdf_text(file) if file.kind == PDF else _word_text(file)
    except (UserError, MemoryError):
        raise
    except Exception:  # Both libraries meet a damaged file with errors of many kinds.
        raise damaged(file.name) from None


def refuse_markup(name: str, text: str) -> None:
    """Refuse HTML and XML, whose sizes and colours would be taken for the text's numerals."""
    if _MARKUP.match(text) or suffix_of(name) in (".html", ".htm", ".mht", ".mhtml", ".xml"):
        raise UserError(f"{name} is HTML or XML. Save it as plain text, PDF or docx.")


def _pdf_text(file: UnpackedFile) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    reader = PdfReader(file.path)
    if reader.is_encrypted and not reader.decrypt(""):
        raise UserError(f"{file.name} has a password. Save a copy without one.")
    pages = [page.extract_text().strip() for page in reader.pages]
    if not any(pages):
        raise UserError(f"{file.name} has no text. If it is a scan, run OCR on it first.")
    if "" in pages:
        say(f"{file.name}: {pages.count('')} of {len(pages)} pages have no text, and may be scans.")
    return "\n\n".join(pages)


def _word_text(file: UnpackedFile) -> str:
    """Return the body's paragraphs, with those of its tables and text boxes, in order."""
    import docx

    body = docx.Document(str(file.path)).element.body
    # A paragraph's own `text` would leave out tracked insertions.
    runs = "./w:r | ./*[not(self::w:del or self::w:moveFrom)]/w:r | ./w:sdt/w:sdtContent/w:r"
    paragraphs = ("".join(run.text for run in each.xpath(runs)) for each in body.xpath(".//w:p"))
    return "\n\n".join(filter(str.strip, paragraphs))
