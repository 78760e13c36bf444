"""`numbench check` on documents."""

import os
from pathlib import Path

import docx
import pytest
from matplotlib.figure import Figure


def test_check_reads_a_pdf_and_a_docx_as_their_text(here, numbench, encoder):
    figure = Figure()
    figure.text(0.1, 0.5, "The spider has 8 legs")
    figure.savefig("t.pdf")
    document = docx.Document()
    document.add_paragraph("The spider has ").add_run("8").bold = True
    document.add_table(1, 1).cell(0, 0).text = "and 12 eyes"
    document.save("t.docx")

    def numerals(name):
        return sorted(
            each["text"] for each in numbench("check", name, "-m", encoder, "--json").json
        )

    assert (numerals("t.pdf"), numerals("t.docx")) == (["8"], ["12", "8"])
    Figure().savefig("scan.pdf")
    assert numbench("check", "scan.pdf").refuses("no text", "OCR")
    os.truncate("t.pdf", 300)
    assert numbench("check", "t.pdf").refuses("cut short")


@pytest.mark.parametrize(
    ("content", "kind"),
    [(rb"{\rtf1\fs24 5}", "RTF"), (b"<html><p width=5>", "HTML"), (b"\xd0\xcf\x11\xe0", "doc")],
)
def test_check_refuses_other_markup_by_name(here, numbench, content, kind):
    Path("letter.txt").write_bytes(content)
    assert numbench("check", "letter.txt").refuses(kind, "Save it as")
