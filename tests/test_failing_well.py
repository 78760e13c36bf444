"""Settings that `init` chooses, faults that get a message, documents, and legible plots."""

import os
import shutil
import warnings
from pathlib import Path

import docx
import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from safetensors.torch import load_file

from numbench.config.base import read_yaml
from numbench.report import figures, lettering


def paragraphs(count, numerals):
    sentences = (f"Crew {'ab' * (at % 50)}{chr(97 + at // 50 % 26)} took" for at in range(count))
    text = "".join(f"{each} {at} days. " * numerals + "\n" for at, each in enumerate(sentences))
    Path("t.txt").write_text(text)
    return "t.txt"


@pytest.mark.parametrize(
    ("numerals", "profile", "masks"),
    [(1, "root", 1), (4, "root", 4), (9, "root", 8), (9, "paper", 1)],
)
def test_init_masks_several_numerals_where_passages_have_them(
    here, numbench, numerals, profile, masks
):
    numbench("init", "w", "--data", paragraphs(100, numerals), "--profile", profile)
    chosen = read_yaml(Path("w/params.yaml"))["prediction"]["corpora"]["t"]
    assert chosen.get("masks_per_pass", 1) == masks


def test_init_where_nothing_can_be_written(here, numbench, monkeypatch):
    Path("file").touch()
    assert numbench("init", "file/study").refuses("cannot write in")
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)  # Root can, anywhere.
    assert numbench("init", "study").refuses("cannot write in", str(here))
    assert not Path("study").exists()


def test_an_argument_that_is_not_utf_8(here, numbench):
    name = os.fsdecode(b"caf\xe9.csv")
    assert numbench("predict", f"{name} [MASK]").refuses(r"caf\xe9", "not UTF-8")
    assert numbench("init", name).refuses("not UTF-8")


@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin", "tokenizer.json"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_model_that_is_cut_short(here, numbench, encoder, name, kept):
    shutil.copytree(encoder, "model")
    if name.endswith(".bin"):
        torch.save(load_file("model/model.safetensors"), Path("model", name))
        Path("model/model.safetensors").unlink()
    os.truncate(path := Path("model", name), int(kept * path.stat().st_size))
    assert numbench("predict", "It is [MASK].", "-m", "model").refuses("model")


@pytest.mark.parametrize("name", ["weights.safetensors", "tokenizer.json", "numbench.json"])
def test_a_trained_model_that_is_cut_short(finished, numbench, name):
    os.truncate(f"models/prediction/animals/cel__small/seed0/{name}", 50)
    assert numbench("predict", "It is [MASK].", "-m", "animals/cel").refuses("damaged")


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


def test_long_labels_are_still_told_apart():
    assert lettering.short_names(["ham", "spam"]) == (["ham", "spam"], "")
    teams = [f"Customer complaint about {what}" for what in ("billing", "delivery")]
    assert lettering.short_names(teams) == (["…billing", "…delivery"], "")
    names, key = lettering.short_names([*teams, "Other"])
    assert names == ["#1", "#2", "#3"] and f"#2 is {teams[1]};" in key


@pytest.mark.parametrize("labels", [["垃圾邮件", "正常邮件"], ["спам", "a\U000f0001"]])
def test_no_label_is_drawn_as_boxes(tmp_path, labels):
    names, key = lettering.short_names(labels)
    assert names == ["#1", "#2"] and f"#2 is {labels[1]}." in key
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # matplotlib warns of each glyph that it lacks.
        figure = figures.confusions([(labels[0], np.eye(2))], names, "label", 4)
        for kind in ("png", "pdf"):
            figures.save(figure, tmp_path / f"plot.{kind}")
    assert len({tick.get_text() for tick in figure.axes[0].get_yticklabels()}) == 2


def test_an_empty_row_has_no_figures():
    counts = np.array([[3, 1, 0], [0, 0, 0], [0, 0, 2]])
    (panel,) = figures.confusions([("cel", counts)], ["1", "2", "3"], "digits", 4).axes
    assert [text.get_text() for text in panel.texts] == ["75", "25", "0", "0", "0", "100"]
    assert [tick.get_text() for tick in panel.get_yticklabels()] == ["1 (4)", "2 (0)", "3 (2)"]


def test_a_last_row_that_is_not_full_is_centred():
    figure = figures.confusions([("cel", np.eye(2))] * 5, ["a", "b"], "label", 3)
    assert [panel.get_subplotspec().colspan[0] for panel in figure.axes] == [0, 2, 4, 1, 3]


def test_a_long_legend_is_not_cut_off():
    metrics = {name + end: 1 for name in ("lmae", "hit@1") for end in ("", "_low", "_high")}
    cells = {f"method {number}": metrics for number in range(30)}
    figure = figures.tradeoff({"wp": cells}, {}, {x: x for x in cells})
    figure.draw_without_rendering()
    assert figure.legends[0].get_window_extent().y0 >= 0


def test_only_a_decoded_median_is_hollow():
    metrics = {name + end: 1 for name in ("lmae", "hit@1") for end in ("", "_low", "_high")}
    cells = dict.fromkeys(["cel", "cel_median", "my_median"], metrics)
    (panel,) = figures.tradeoff({"wp": cells}, {"cel_median": "cel"}, {x: x for x in cells}).axes
    assert [line.get_mfc() == "white" for line in panel.lines] == [False, True, False]
