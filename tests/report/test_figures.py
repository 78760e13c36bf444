"""Plots stay legible."""

import warnings

import numpy as np
import pytest

from numbench.report import figures, lettering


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
